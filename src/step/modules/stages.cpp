#include "step/modules/stages.hpp"

#include <algorithm>
#include <iterator>

#include "base/sort_unique.hpp"
#include "domain/rebuild/edits.hpp"
#include "step/hydro/reach.hpp"

namespace starling::engine {

ModuleStages::ModuleStages(const Runtime& runtime, const Domain& domain, const StepContext& now,
                           Dataflow& flow)
    : runtime_(runtime),
      domain_(domain),
      now_(now),
      plan_(*now.physics.plan),
      flow_(flow),
      units_(plan_.schema.units(now.physics.units)),
      readable_data_(flow.add_data()),
      inbox_(runtime, domain, flow) {
  for (const StepPlan::Scatter& loop : plan_.scatters)
    std::ranges::copy(loop.access.reads, std::back_inserter(shared_fields_));
  sort_unique(shared_fields_);
  flow.share(readable_data_, [this](CellId id, auto& archive) {
    archive(readable_[id].records, readable_[id].values, readable_[id].chunks);
  });
}

void ModuleStages::prepare() {
  moment_.emplace(now_, now_.after, units_);
  for (const auto& preparation : plan_.preparations) preparation(*moment_);
}

std::vector<ModuleStages::Image> ModuleStages::images_near(CellId id) const {
  const GlobalTree& tree = domain_.tree;
  const Reach reach(now_, tree[id]);
  std::vector<Image> images;
  tree.topology().walk(tree.topology().root(), [&](NodeId node) {
    if (!tree.topology().is_cell(node)) return reach.meets(tree[node]);
    reach.for_each_image(tree[node], [&](const Vec3d& shift) { images.push_back({node, shift}); });
    return false;
  });
  return images;
}

void ModuleStages::make_readable(CellId id) {
  Table<GasParticle>& gas = domain_.cell(id).particles.gas();
  Readable& readable = readable_[id];
  for (std::size_t i = 0; i < gas.size(); ++i) {
    const Vec3d position = time::predict_position(gas[i], now_.after);
    readable.records.push_back({position, gas[i].id, gas[i].mass});
    for (const FieldId field : shared_fields_) readable.values.push_back(plan_.schema[field].in(gas, i));
    if (i % space::chunk_size == 0) readable.chunks.emplace_back();
    readable.chunks.back().add(position);
  }
}

void ModuleStages::visit_neighbours(const GasCell& cell, const GasRef& sender, std::uint32_t loop,
                                    const Vec3d& centre, double support, const Image& image,
                                    std::vector<Message>& messages) const {
  const StepPlan::Scatter& rule = plan_.scatters[loop];
  const Readable& others = readable_[image.cell];
  const WorkingUnits& units = now_.physics.units;
  const Vec3d origin = centre - image.shift;
  for (std::uint32_t chunk = 0; chunk < others.chunks.size(); ++chunk) {
    if (squared_distance(others.chunks[chunk], space::Box{origin, origin}) >= support * support) continue;
    const std::size_t end = std::min<std::size_t>((chunk + 1) * space::chunk_size, others.records.size());
    for (std::uint32_t j = chunk * space::chunk_size; j < end; ++j) {
      const auto& [position, id, mass] = others.records[j];
      const Vec3d offset = position - origin;
      if (dot(offset, offset) >= support * support || id == sender.id()) continue;
      const std::span values =
          std::span(others.values).subspan(j * shared_fields_.size(), shared_fields_.size());
      const GasNeighbour neighbour{
          id, units.mass * mass, units.length * offset, cell.moment, rule.access, shared_fields_, values};
      Message message{domain_.tree.number(image.cell), j, loop, {}};
      if (rule.write(sender, neighbour, message.payload)) messages.push_back(message);
    }
  }
}

void ModuleStages::write_messages(CellId id) {
  GasCell cell{*moment_, domain_.cell(id).particles.gas()};
  std::vector<Message> messages;
  for (std::size_t i = 0; i < cell.gas.size(); ++i) {
    const GasParticle& gas = cell.gas[i];
    for (std::uint32_t loop = 0; now_.before.is_active(gas) && loop < plan_.scatters.size(); ++loop) {
      const GasRef sender(cell, i, plan_.scatters[loop].access);
      if (!plan_.scatters[loop].sends(sender)) continue;
      const double support = now_.physics.hydro->kernel.support_ratio * gas.h;
      for (const Image& image : near_[id])
        visit_neighbours(cell, sender, loop, gas.position, support, image, messages);
    }
  }
  std::ranges::stable_sort(messages, {}, &Message::cell);
  inbox_.post(id, std::move(messages));
}

std::vector<CellId> ModuleStages::scatter(const Halo& halo, std::span<const CellId> active) {
  const auto is_due = [&](const StepPlan::Event& event) { return event.is_due(*moment_); };
  const std::span<const CellId> visited =
      std::ranges::any_of(plan_.events, is_due) ? domain_.tree.own_cells() : active;
  if (!scatters()) return {visited.begin(), visited.end()};
  const GlobalTree& tree = domain_.tree;
  const std::span<const CellId> senders = halo.readers();
  readable_.fit(tree);
  near_.fit(tree);
  inbox_.fit();
  runtime_.scheduler.for_each(
      {.kind = "plan", .cost = 4e3}, senders.size(),
      [&](std::size_t i, tasks::WorkerId) { near_[senders[i]] = images_near(senders[i]); });
  for (const CellId id : senders) std::ranges::transform(near_[id], std::back_inserter(read_), &Image::cell);
  std::ranges::transform(halo.sources().exports, std::back_inserter(read_), &Halo::Route::cell);
  sort_unique(read_);
  runtime_.scheduler.for_each({.kind = "scatter", .cost = 5e3}, read_.size(),
                              [&](std::size_t i, tasks::WorkerId) {
                                if (tree.is_own(read_[i])) make_readable(read_[i]);
                              });

  flow_.add({.kind = "scatter", .cost = 1e3, .reads = {{readable_data_, &halo}}, .writes = {inbox_.data()}},
            senders, [this](CellId id, tasks::WorkerId) { write_messages(id); });
  flow_.reply(inbox_.data(), halo, for_replies(now_.tier));
  flow_.run(now_.tier);
  flow_.begin();
  for (const CellId id : std::exchange(read_, {})) readable_[id] = {};
  return tree.united(inbox_.deliver(halo, active, now_.before.active), visited);
}

bool ModuleStages::act_on(CellId id, const std::function<bool()>& wake, GalaxyCounts<double>& counts) {
  GasCell cell{*moment_, domain_.cell(id).particles.gas()};
  const auto act_on_each = [&](const auto& piece, Bin highest) {
    for (std::uint32_t i = 0; i < cell.gas.size(); ++i) {
      if (cell.gas[i].bin > highest || cell.fates.contains(i)) continue;
      GasRef gas(cell, i, piece.access);
      piece.act(gas);
    }
  };
  for (const StepPlan::Source& source : plan_.sources) {
    if (now_.tick > 0 || source.acts_at_start) act_on_each(source, now_.before.active);
  }
  for (std::size_t i = 0; plan_.owed_time && i < cell.gas.size(); ++i) {
    if (now_.before.is_active(cell.gas[i])) plan_.schema[*plan_.owed_time].in(cell.gas, i) = 0;
  }
  const std::vector<Message> messages = scatters() ? inbox_.take(id) : std::vector<Message>();
  for (const Message& message : messages) {
    const StepPlan::Scatter& rule = plan_.scatters[message.loop];
    GasRef gas(cell, message.index, rule.access);
    rule.receive(gas, message.payload);
  }
  bool has_changed = wake() || !messages.empty();
  for (const StepPlan::Event& event : plan_.events) {
    if (!event.is_due(*moment_)) continue;
    act_on_each(event, time::top_bin);
    has_changed = true;
  }
  if (!cell.fates.empty()) convert_gas(now_, cell.fates, domain_.cell(id));
  counts = cell.counts;
  return has_changed;
}

bool ModuleStages::seed(CellId id, std::span<const std::uint64_t> ids) {
  GasCell cell{*moment_, domain_.cell(id).particles.gas()};
  for (std::size_t i = 0; i < cell.gas.size(); ++i) {
    if (!std::ranges::binary_search(ids, cell.gas[i].id)) continue;
    GasRef gas(cell, i, plan_.seeding->access);
    plan_.seeding->act(gas);
  }
  if (!cell.fates.empty()) convert_gas(now_, cell.fates, domain_.cell(id));
  return !cell.fates.empty();
}

void ModuleStages::clear() {
  if (scatters()) inbox_.clear();
}

}  // namespace starling::engine
