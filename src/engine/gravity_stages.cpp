#include "engine/gravity_stages.hpp"

#include <utility>

namespace starling::engine {

GravityStages::GravityStages(Rank& rank, Dataflow& flow)
    : rank_(rank),
      flow_(flow),
      truncation_(gravity::truncation(*rank.physics.gravity, rank.physics.domain)),
      scratch_(rank.scheduler.workers()) {
  if (truncation_) mesh_share_ = gravity::fit_mesh_share(*truncation_);
  flow.share(Field::sources, [this](CellId id, auto& archive) { forest_.list_fields(id, archive); });
}

void GravityStages::forget_tree() { forest_ = {}; }

void GravityStages::forget_sources() {
  if (forest_.nodes().empty()) return;
  for (const CellId id : rank_.atlas.all_cells()) {
    forest_.sources(id) = {};
    if (rank_.atlas.is_own(id)) rank_.cell(id).sources_at.reset();
  }
}

void GravityStages::place_sources(CellId id) {
  Cell& cell = rank_.cell(id);
  gravity::fill_sources(*rank_.physics.gravity, cell.particles, cell.order, rank_.now.before,
                        forest_.sources(id));
  cell.sources_at = rank_.now.tick;
}

void GravityStages::refresh(std::span<const CellId> cells) {
  const Atlas& atlas = rank_.atlas;
  if (forest_.nodes().empty()) forest_.reset(atlas.tree(), atlas.whole().count / rank_.world.size());
  const std::vector<CellId> own = atlas.own_among(cells);
  for (const CellId id : own) forest_.plant(id, static_cast<std::uint32_t>(atlas[id].count));
  std::vector<fmm::Forest::Root> roots(own.size());
  rank_.scheduler.for_each(
      {.kind = "P2M, M2M", .cost = 20e3}, own.size(), [&](std::size_t i, tasks::WorkerId) {
        Cell& cell = rank_.cell(own[i]);
        cell.expanded = rank_.now.stamp();
        place_sources(own[i]);
        forest_.build(own[i], gravity::motion_of(cell.particles, cell.order, rank_.now.before,
                                                 rank_.now.since_rebuild));
        roots[i] = forest_.root_of(own[i]);
      });
  forest_.update_top(atlas.tree(), rank_.world.all_gather(roots), rank_.now.since_rebuild);
}

// Finding it again for the traversal is cheaper than the memory to keep all cells' from the plan.
fmm::Frontier GravityStages::frontier_of(CellId id, const gravity::Accuracy& accuracy,
                                         const fmm::Opening& opening) const {
  const Atlas& atlas = rank_.atlas;
  return fmm::find_frontier(forest_, atlas.tree(), opening, id, atlas[id].box.at(opening.time),
                            accuracy.tolerance(atlas[id].least_gravity),
                            [&](fmm::NodeId node) { return atlas.is_own(id) || atlas.is_own(node); });
}

void GravityStages::plan(std::span<const CellId> active, const gravity::Accuracy& accuracy,
                         const fmm::Opening& opening) {
  const Atlas& atlas = rank_.atlas;
  std::vector<Halo::Reader> readers(active.size());
  rank_.scheduler.for_each({.kind = "plan", .cost = 10e3}, active.size(),
                           [&](std::size_t i, tasks::WorkerId) {
                             readers[i] = {active[i], frontier_of(active[i], accuracy, opening).open};
                             // Sources that are here and ready need no task to wait for.
                             if (atlas.is_own(active[i]))
                               std::erase_if(readers[i].sources, [&](CellId id) { return is_placed(id); });
                             readers[i].sources.shrink_to_fit();
                           });
  halo_ = Halo(atlas, std::move(readers));
  for (const Halo::Route& route : halo_.imports()) {
    forest_.plant(route.cell, static_cast<std::uint32_t>(atlas[route.cell].count));
  }
}

void GravityStages::add(std::span<const CellId> active, const gravity::Accuracy& accuracy) {
  const fmm::Opening opening{accuracy.theta(), rank_.now.since_rebuild, truncation_};
  plan(active, accuracy, opening);
  std::vector<CellId> stale = halo_.own_sources(rank_.atlas);
  std::erase_if(stale, [&](CellId id) { return is_placed(id); });
  flow_.add({.kind = "drift", .cost = 200, .writes = {Field::sources}}, stale,
            [this](CellId id, tasks::WorkerId) { place_sources(id); });
  flow_.add({.kind = "M2L, L2L, L2P",
             .cost = 800,
             .reads = {{Field::sources, &halo_}},
             .writes = {Field::far_field}},
            halo_.own_readers(), [this, accuracy, opening](CellId id, tasks::WorkerId worker) {
              Cell& cell = rank_.cell(id);
              cell.sinks.cell = id;
              gravity::choose_sinks(accuracy, cell.particles, cell.order, rank_.now.before, cell.sinks);
              fmm::compute_far_field(forest_, frontier_of(id, accuracy, opening), opening, cell.sinks,
                                     scratch_[worker].far);
            });
  flow_.add(
      {.kind = "P2P", .cost = 500, .urgent = true, .reads = {{Field::far_field}}, .writes = {Field::gravity}},
      halo_.own_readers(), [this](CellId id, tasks::WorkerId worker) {
        Cell& cell = rank_.cell(id);
        gravity::add_near_field(forest_, mesh_share_, cell.sinks, scratch_[worker].near);
        cell.field = gravity::collect_field(*rank_.physics.gravity, std::exchange(cell.sinks, {}), cell.order,
                                            cell.particles.size());
      });
}

}  // namespace starling::engine
