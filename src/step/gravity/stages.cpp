#include "step/gravity/stages.hpp"

#include <map>
#include <numeric>
#include <ranges>
#include <utility>

#include "base/sort_unique.hpp"
#include "numa/release.hpp"

namespace starling::engine {
namespace {

/// The share of the particles that are updated, at the least, from one horizon to the next.
constexpr double refresh_share = 0.02;

constexpr std::uint64_t targets_per_split = 2;

/// In cuts: the radius of the widest nodes that get moments.
constexpr float widest_moments = 0.5F;

float mean_near_leaves(const fmm::Targets& targets) {
  float pairs = 0;
  for (const fmm::Targets::Leaf& leaf : targets.leaves)
    pairs += static_cast<float>(leaf.targets.size()) * static_cast<float>(leaf.near.size());
  return pairs / static_cast<float>(std::max<std::size_t>(targets.slot.size(), 1));
}

/// In a halo's core it is fifty times the usual.
float last_near_cost(const Cell& cell) {
  constexpr float nanoseconds_per_leaf = 30;
  return nanoseconds_per_leaf * cell.near_leaves;
}

}  // namespace

GravityStages::GravityStages(const Runtime& runtime, Domain& domain, const StepContext& now,
                             const Nesting& nesting, Dataflow& flow, CellArray<KickCell>& kicks)
    : runtime_(runtime),
      domain_(domain),
      now_(now),
      nesting_(nesting),
      flow_(flow),
      kicks_(kicks),
      forest_(domain.forest),
      halo_(runtime, domain, Halo::Use::lasting_sources),
      scratch_(runtime.scheduler.workers()) {
  if (const auto truncation = nesting.truncation(0))
    forest_.limit_moments_to(widest_moments * truncation->cut);
  // An active cell's sources were made for the present, and will not outlast it.
  flow.share(DataId::sources, [this](CellId id, auto& archive) {
    const bool is_fleeting = domain_.tree.is_own(id) && domain_.tree[id].lowest <= now_.before.active &&
                             forest_.sources(id).time == present_;
    forest_.list_fields(id, archive, !is_fleeting);
  });
}

void GravityStages::save(SavedState& saved) const {
  saved.refreshed = refreshed_;
  saved.horizon = horizon_;
}

void GravityStages::resume(const SavedState& saved) {
  refreshed_ = saved.refreshed;
  horizon_ = saved.horizon;
}

void GravityStages::forget_sources() {
  const std::span<const TopLeafId> own = domain_.tree.own_top_leaves();
  runtime_.scheduler.for_each({.kind = "rebuild", .cost = 50e3}, own.size(),
                              [&](std::size_t i, tasks::WorkerId) {
                                forest_.discard(domain_.tree.cells_in(own[i]), numa::release_pages);
                              });
  has_forgotten_ = true;
}

void GravityStages::begin_step() {
  present_ = now_.timeline.interval(refreshed_, now_.tick).drift;
  if (has_forgotten_) expand(domain_.tree.own_cells(), now_.before);
}

void GravityStages::plant() {
  const GlobalTree& tree = domain_.tree;
  const std::span<const CellId> own = tree.own_cells();
  std::vector<std::uint32_t> counts(own.size());
  runtime_.scheduler.for_each(
      {.kind = "rebuild", .cost = 30}, own.size(),
      [&](std::size_t i, tasks::WorkerId) { counts[i] = static_cast<std::uint32_t>(tree[own[i]].count); });
  halo_.forget_imports();
  forest_.reset(tree.topology(), std::reduce(counts.begin(), counts.end(), std::size_t{0}));
  for (std::size_t i = 0; i < own.size(); ++i) forest_.plant(own[i], counts[i]);
  expand(own, now_.before);
}

void GravityStages::renew(std::vector<CellId>& changed) {
  if (horizon_ <= now_.tick) {
    move_horizon();
    changed.assign(domain_.tree.own_cells().begin(), domain_.tree.own_cells().end());
  }
  expand(changed, now_.after);
}

// Some particle is in that bin or a lower one, so a step does fall on the horizon.
void GravityStages::move_horizon() {
  const std::array counts = count_by_bin(runtime_, domain_);
  const double enough = refresh_share * static_cast<double>(std::reduce(counts.begin(), counts.end()));
  Bin bin = 0;
  for (auto updates = static_cast<double>(counts[0]); updates < enough;)
    updates = 2 * updates + static_cast<double>(counts[++bin]);
  refreshed_ = now_.tick;
  horizon_ = std::min(time::step_end(bin, refreshed_), time::last_tick);
  flow_.observer().note_all_multipoles();
}

void GravityStages::expand(std::span<const CellId> cells, const time::Clock& clock) {
  struct Epoch {
    Bin lowest = time::no_bin;
    time::Clock clock{};
    GravitySettings gravity{};
    double time = 0;
  };
  const auto tick_for = [this](CellId id) { return std::min(domain_.tree[id].due.tick, horizon_); };
  using LowestBins = std::map<time::Tick, Bin>;
  const std::vector by_worker = runtime_.scheduler.tally<LowestBins>(
      {.kind = "plan", .cost = 50}, cells.size(), [&](std::size_t i, LowestBins& mine) {
        Bin& lowest = mine.try_emplace(tick_for(cells[i]), time::no_bin).first->second;
        lowest = std::min(lowest, domain_.tree[cells[i]].lowest);
      });
  std::map<time::Tick, Epoch> epochs;
  for (const auto& [tick, lowest] : by_worker | std::views::join)
    epochs[tick].lowest = std::min(epochs[tick].lowest, lowest);
  for (auto& [tick, epoch] : epochs) {
    epoch.clock = now_.timeline.clock(clock.last, tick, epoch.lowest);
    epoch.gravity = *now_.given.at(epoch.clock.scale_factor).gravity;
    epoch.time = now_.timeline.interval(refreshed_, tick).drift;
  }

  flow_.begin();
  flow_.add({.kind = "P2M, M2M", .cost = 70, .visits_all = true}, cells, [&](CellId id, tasks::WorkerId) {
    const Cell& cell = domain_.cell(id);
    const Epoch& epoch = epochs.at(tick_for(id));
    gravity::fill_sources(epoch.gravity, cell.particles, cell.order, epoch.clock, epoch.time,
                          forest_.sources(id));
    forest_.build(id);
  });
  const bool is_all = cells.size() == domain_.tree.own_cells().size();
  flow_.run(is_all ? rebuild_tier : now_.tier);
  if (is_all) has_forgotten_ = false;
}

fmm::Opening GravityStages::opening_now(const gravity::Accuracy& accuracy, std::size_t depth) const {
  return {accuracy.theta(), present_, nesting_.truncation(depth)};
}

fmm::Outline GravityStages::outline_of(NodeId node, const gravity::Accuracy& accuracy) const {
  const Summary::Due& targets = domain_.tree[node].due;
  return {node, targets.box, accuracy.tolerance(targets.least_gravity)};
}

std::vector<TopLeafId> GravityStages::find_near(TopLeafId top_leaf, const gravity::Accuracy& accuracy,
                                                const fmm::Wanted& wanted) const {
  std::vector<TopLeafId> near;
  // A source that is sealed with one cut may be open with a shorter one.
  for (std::size_t depth = 0; depth <= nesting_.meshes().size(); ++depth) {
    const std::vector<TopLeafId> open =
        fmm::find_open_top_leaves(forest_, domain_.tree.topology(), opening_now(accuracy, depth),
                                  outline_of(top_leaf, accuracy), wanted);
    near.insert(near.end(), open.begin(), open.end());
  }
  sort_unique(near);
  return near;
}

bool GravityStages::splits_cells() const {
  return shares_cells() && domain_.tree.whole().due.updates <= targets_per_split * runtime_.planned_threads();
}

bool GravityStages::shares_cells() const { return is_small_step(now_.tier) && runtime_.plans_for_threads(); }

bool GravityStages::plans_ahead() const { return runtime_.plans_for_ranks() || splits_cells(); }

void GravityStages::find_sources(CellId id, const gravity::Accuracy& accuracy) {
  const GlobalTree& tree = domain_.tree;
  const fmm::Frontier& frontier = walks_[id].frontier = fmm::find_frontier(
      forest_, tree.topology(), opening_now(accuracy, nesting_.depth_of(id)), outline_of(id, accuracy));
  if (!plans_ahead()) return;
  Halo::Reader& reader = halo_.enter(id);
  for (const CellId source : frontier.open) {
    if (tree.is_foreign(source)) {
      reader.across.push_back(source);
    } else if (runtime_.plans_for_any_owners()) {
      reader.near.push_back(source);
    }
  }
}

Halo& GravityStages::plan(std::span<const CellId> active, const Peers& peers,
                          const gravity::Accuracy& accuracy) {
  walks_.fit(domain_.tree);
  halo_.begin(peers);
  halo_.set_readers({active.begin(), active.end()});
  if (!plans_ahead()) return halo_;
  runtime_.scheduler.for_each(
      {.kind = "plan", .cost = 5e3}, active.size(), [&](std::size_t i, tasks::WorkerId worker) {
        find_sources(active[i], accuracy);
        halo_.submit(active[i], worker);
        if (splits_cells()) kicks_[active[i]].field.assign(domain_.cell(active[i]).particles.size(), {});
      });
  return halo_;
}

std::vector<tasks::TaskId> GravityStages::add(const gravity::Accuracy& accuracy) {
  for (const Halo::Route& route : halo_.sources().imports) forest_.plant_copy(route.cell);
  if (splits_cells()) return add_split_cells(accuracy);
  flow_.add({.kind = "M2L, L2L, L2P",
             .cost = 800,
             .reads = {{DataId::sources, &halo_}},
             .writes = {DataId::far_field}},
            halo_.readers(), [this, accuracy](CellId id, tasks::WorkerId worker) {
              Cell& cell = domain_.cell(id);
              walks_[id].targets.cell = id;
              gravity::choose_targets(accuracy, cell.particles, cell.order, now_.before, walks_[id].targets);
              if (!plans_ahead()) find_sources(id, accuracy);
              fmm::compute_far_field(forest_, std::exchange(walks_[id].frontier, {}),
                                     opening_now(accuracy, nesting_.depth_of(id)), walks_[id].targets,
                                     scratch_[worker].far);
            });
  return add_near_field();
}

// In a halo's core every pair is softened, so a few cells' direct sums can outlast all else in a small step.
std::uint32_t GravityStages::near_parts(CellId id) const {
  constexpr std::uint64_t most_parts = cell_capacity / fmm::leaf_size, targets_per_part = 16;
  const std::uint64_t parts = std::min(domain_.tree[id].due.updates / targets_per_part, most_parts);
  return shares_cells() && parts > 1 ? static_cast<std::uint32_t>(parts) : 0;
}

// P2P is urgent because it frees its lists. In a small step it is better kept to fill the end, in parts.
std::vector<tasks::TaskId> GravityStages::add_near_field() {
  const auto sum = [this](CellId id, std::uint32_t part, tasks::WorkerId worker) {
    gravity::add_near_field(forest_, walks_[id].targets, scratch_[worker].near,
                            {part, std::max(near_parts(id), 1U)});
  };
  const auto finish = [this, sum](CellId id, tasks::WorkerId worker) {
    if (near_parts(id) == 0) sum(id, 0, worker);
    Cell& cell = domain_.cell(id);
    if (shares_cells()) cell.near_leaves = mean_near_leaves(walks_[id].targets);
    kicks_[id].field.assign(cell.particles.size(), {});
    gravity::store_field(*now_.physics.gravity, std::exchange(walks_[id].targets, {}), fmm::all_targets,
                         cell.order, kicks_[id].field);
  };
  return flow_.add({.kind = "P2P",
                    .cost = 500,
                    .urgent = !shares_cells(),
                    .reads = {{DataId::far_field}},
                    .writes = {DataId::gravity},
                    .cost_in = shares_cells() ? last_near_cost : nullptr},
                   halo_.readers(), finish, {[this](CellId id) { return near_parts(id); }, sum});
}

// Each part descends the tree by itself. That doubles the work, for threads that would be idle.
std::vector<tasks::TaskId> GravityStages::add_split_cells(const gravity::Accuracy& accuracy) {
  const auto parts_of = [this](CellId id) {
    constexpr std::uint64_t most_parts = 32;
    return static_cast<std::uint32_t>(
        std::min((domain_.tree[id].due.updates - 1) / targets_per_split + 1, most_parts));
  };
  const auto solve = [this, accuracy, parts_of](CellId id, std::uint32_t part, tasks::WorkerId worker) {
    Cell& cell = domain_.cell(id);
    fmm::Targets targets;
    targets.cell = id;
    gravity::choose_targets(accuracy, cell.particles, cell.order, now_.before, targets);
    const auto start_of = [&](std::size_t i) {
      return static_cast<std::uint32_t>(targets.slot.size() * i / parts_of(id));
    };
    const space::Range wanted{start_of(part), start_of(part + 1)};
    fmm::compute_far_field(forest_, walks_[id].frontier, opening_now(accuracy, nesting_.depth_of(id)),
                           targets, scratch_[worker].far, wanted);
    gravity::add_near_field(forest_, targets, scratch_[worker].near, {.wanted = wanted});
    gravity::store_field(*now_.physics.gravity, targets, wanted, cell.order, kicks_[id].field);
  };
  return flow_.add(
      {.kind = "M2L to P2P", .cost = 5e3, .reads = {{DataId::sources, &halo_}}, .writes = {DataId::gravity}},
      halo_.readers(), [this](CellId id, tasks::WorkerId) { walks_[id].frontier = {}; }, {parts_of, solve});
}

void GravityStages::release_sources_after(std::span<const tasks::TaskId> readers) {
  flow_.add_release(DataId::sources, readers,
                    [this] { forest_.discard(halo_.readers(), numa::release_pages); });
}

}  // namespace starling::engine
