#include "analysis/groups/friends.hpp"

#include <array>
#include <memory>
#include <unordered_map>
#include <utility>

#include "analysis/groups/attach.hpp"
#include "analysis/groups/border.hpp"
#include "analysis/groups/linker.hpp"
#include "analysis/groups/measure.hpp"
#include "analysis/groups/numbering.hpp"
#include "comm/mailbox.hpp"
#include "io/species.hpp"

namespace starling::groups {
namespace {

/// The order of a cell's slots.
template <class Visit>
void for_each_body(io::CellOutput& cell, const Visit& visit) {
  for (io::BodyOutput& gas : cell.gas) visit(gas);
  for (io::BodyOutput& collisionless : cell.collisionless) visit(collisionless);
}

/// A group ID for each of a snapshot view's particles, by slot.
struct Membership {
  std::unordered_map<std::uint32_t, std::uint32_t> first_slots;  ///< By cell.
  std::vector<std::int64_t> ids;
};

struct Points {
  std::vector<Point> linking, attaching;
  std::uint32_t slots = 0;  ///< Particles of the other types have one too.
};

/// Also gives each particle a slot in `membership`, without a group.
Points collect(const io::SnapshotView& view, const Settings& settings, const SimulationBox& simulation_box,
               Membership& membership, tasks::Scheduler& scheduler) {
  std::vector<Points> cells(view.cells.size());
  std::vector<io::CellOutput> scratch(scheduler.workers());
  scheduler.for_each({"fof collect", 20e3F}, cells.size(), [&](std::size_t b, tasks::WorkerId worker) {
    view.fill(view.cells[b], scratch[worker]);
    for_each_body(scratch[worker], [&](const io::BodyOutput& body) {
      const Point point{space::wrap(simulation_box, body.position), body.id, body.mass, cells[b].slots++};
      if (settings.linking[body.type]) cells[b].linking.push_back(point);
      if (settings.attaching[body.type]) cells[b].attaching.push_back(point);
    });
  });

  Points all;
  for (std::size_t b = 0; b < cells.size(); ++b) {
    const Points cell = std::move(cells[b]);
    for (const Point& point : cell.linking) all.linking.emplace_back(point).slot += all.slots;
    for (const Point& point : cell.attaching) all.attaching.emplace_back(point).slot += all.slots;
    membership.first_slots[view.cells[b]] = all.slots;
    all.slots += cell.slots;
  }
  membership.ids.assign(all.slots, settings.no_group);
  return all;
}

io::SnapshotView with_groups(io::SnapshotView view, Membership membership) {
  view.fill = [fill = std::move(view.fill),
               known = std::make_shared<const Membership>(std::move(membership))](std::uint32_t cell,
                                                                                  io::CellOutput& out) {
    out.type.reset();  // The slots count all types.
    fill(cell, out);
    std::uint32_t slot = known->first_slots.at(cell);
    for_each_body(out, [&](io::BodyOutput& body) { body.group = known->ids[slot++]; });
  };
  view.has_groups = true;
  return view;
}

struct Rows {
  std::vector<Row> linking, attaching;
};

Rows find_rows(const Tree& linking, const Tree& attaching, const Settings& settings, const Metric& metric,
               const comm::World& world, tasks::Scheduler& scheduler) {
  // The ghosts travel while each rank links its own points.
  tasks::Graph graph;
  comm::Mailbox mailbox(world, graph);
  Border border(linking, attaching, metric, settings.length, world, mailbox);
  Linker linker(metric, settings.length);
  const Linker::Part inner = linker.add(linking, graph);
  scheduler.run(graph, &mailbox);

  const Tree ghosts(border.take_ghosts(), scheduler);
  tasks::Graph among_ghosts, across;
  const Linker::Part outer = linker.add(ghosts, among_ghosts);
  scheduler.run(among_ghosts);
  linker.join(outer, inner, across);
  scheduler.run(across);

  Rows rows{number_groups(linking, ghosts, linker.sets(), border, settings.min_size, world), {}};
  const std::vector<Row> by_slot = border.fetch([&](std::uint32_t i) { return rows.linking[i]; });
  std::vector<Row> ghost_rows;
  for (const Point& ghost : ghosts.points()) ghost_rows.push_back(by_slot[ghost.slot]);
  const std::array hosts{Numbered{linking, rows.linking}, Numbered{ghosts, ghost_rows}};
  rows.attaching = attach(attaching.points(), hosts, metric, settings.length, scheduler);
  return rows;
}

}  // namespace

Found find_groups(const io::SnapshotView& view, const Settings& settings, const SimulationBox& simulation_box,
                  const comm::World& world, tasks::Scheduler& scheduler) {
  Membership membership;
  Points points = collect(view, settings, simulation_box, membership, scheduler);
  const Tree linking(std::move(points.linking), scheduler);
  const Tree attaching(std::move(points.attaching), scheduler);
  const Rows rows = find_rows(linking, attaching, settings, Metric(simulation_box), world, scheduler);

  const auto id_of = [&](Row row) { return settings.first_id + static_cast<std::int64_t>(row); };
  const std::array members{Numbered{linking, rows.linking}, Numbered{attaching, rows.attaching}};
  for (const Numbered& part : members) {
    for (std::uint32_t i = 0; i < part.tree.size(); ++i) {
      if (part.rows[i] != no_row) membership.ids[part.tree.points()[i].slot] = id_of(part.rows[i]);
    }
  }
  Catalogue catalogue = measure(members, simulation_box, world, scheduler);
  for (Row row = catalogue.first; Group & group : catalogue.groups) group.id = id_of(row++);
  return {with_groups(view, std::move(membership)), std::move(catalogue)};
}

}  // namespace starling::groups
