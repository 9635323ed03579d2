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

void GravityStages::reset() { forest_.reset(rank_.atlas.tree()); }

void GravityStages::refresh(std::span<const CellId> cells) {
  const std::vector<CellId> own = rank_.atlas.own_among(cells);
  for (const CellId id : own) forest_.plant(id, static_cast<std::uint32_t>(rank_.atlas[id].count));
  std::vector<fmm::Forest::Root> roots(own.size());
  rank_.scheduler.for_each(
      {.kind = "P2M, M2M", .cost = 20e3}, own.size(), [&](std::size_t i, tasks::WorkerId) {
        const Cell& cell = rank_.cell(own[i]);
        gravity::fill_sources(*rank_.physics.gravity, cell.particles, cell.order, rank_.now.before,
                              rank_.now.since_rebuild, forest_.sources(own[i]));
        forest_.build(own[i]);
        roots[i] = forest_.root_of(own[i]);
      });
  forest_.update_top(rank_.atlas.tree(), rank_.world.all_gather(roots), rank_.now.since_rebuild);
}

void GravityStages::plan(std::span<const CellId> active, const gravity::Accuracy& accuracy,
                         const fmm::Opening& opening) {
  const Atlas& atlas = rank_.atlas;
  std::vector<Halo::Reader> readers(active.size());
  rank_.scheduler.for_each(
      {.kind = "plan", .cost = 10e3}, active.size(), [&](std::size_t i, tasks::WorkerId) {
        const CellId id = active[i];
        fmm::Frontier frontier =
            fmm::find_frontier(forest_, atlas.tree(), opening, id, atlas[id].box.at(opening.time),
                               accuracy.tolerance(atlas[id].least_gravity),
                               [&](fmm::NodeId node) { return atlas.is_own(id) || atlas.is_own(node); });
        readers[i] = {id, frontier.open};
        if (atlas.is_own(id)) rank_.cell(id).frontier = std::move(frontier);
      });
  halo_ = Halo(atlas, std::move(readers));
  for (const Halo::Route& route : halo_.imports()) {
    forest_.plant(route.cell, static_cast<std::uint32_t>(atlas[route.cell].count));
  }
}

void GravityStages::add(std::span<const CellId> active, const gravity::Accuracy& accuracy) {
  const fmm::Opening opening{accuracy.theta(), rank_.now.since_rebuild, truncation_};
  plan(active, accuracy, opening);
  flow_.add({.kind = "M2L, L2L, L2P",
             .cost = 800,
             .reads = {{Field::sources, &halo_}},
             .writes = {Field::far_field}},
            halo_.own_readers(), [this, accuracy, opening](CellId id, tasks::WorkerId worker) {
              Cell& cell = rank_.cell(id);
              cell.sinks.cell = id;
              gravity::choose_sinks(accuracy, cell.particles, cell.order, rank_.now.before, cell.sinks);
              fmm::compute_far_field(forest_, std::exchange(cell.frontier, {}), opening, cell.sinks,
                                     scratch_[worker].far);
            });
  flow_.add(
      {.kind = "P2P", .cost = 500, .urgent = true, .reads = {{Field::far_field}}, .writes = {Field::gravity}},
      halo_.own_readers(), [this](CellId id, tasks::WorkerId worker) {
        Cell& cell = rank_.cell(id);
        gravity::add_near_field(forest_, rank_.now.since_rebuild, mesh_share_, cell.sinks,
                                scratch_[worker].near);
        cell.field =
            gravity::collect_field(*rank_.physics.gravity, std::exchange(cell.sinks, {}), cell.order);
      });
}

}  // namespace starling::engine
