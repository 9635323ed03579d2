#include "engine/gravity_stages.hpp"

#include <map>
#include <numeric>
#include <utility>

namespace starling::engine {
namespace {

/// The share of the particles that are updated, at the least, from one horizon to the next.
constexpr double refresh_share = 0.02;

/// Collective.
std::array<std::uint64_t, time::no_bin> count_by_bin(const Rank& rank) {
  std::array<std::uint64_t, time::no_bin> counts{};
  const std::span<const BlockId> blocks = rank.atlas.own_blocks();
  rank.scheduler.for_each({.kind = "plan", .cost = 2e3}, blocks.size(), [&](std::size_t i, tasks::WorkerId) {
    std::array<std::uint64_t, time::no_bin> own{};
    for (const CellId id : rank.atlas.cells_in(blocks[i])) {
      const Summary& cell = rank.atlas[id];
      if (cell.lowest == cell.highest) {
        own[cell.lowest] += cell.count;
      } else {
        rank.cell(id).particles.for_each([&](const Body& body) { ++own[body.bin]; });
      }
    }
    for (Bin bin = 0; bin < time::no_bin; ++bin) {
      if (own[bin] > 0) std::atomic_ref(counts[bin]) += own[bin];
    }
  });
  rank.world.sum(counts);
  return counts;
}

}  // namespace

GravityStages::GravityStages(Rank& rank, Dataflow& flow)
    : rank_(rank),
      flow_(flow),
      truncation_(gravity::truncation(*rank.physics.gravity, rank.physics.domain)),
      forest_(rank.forest),
      scratch_(rank.scheduler.workers()) {
  if (truncation_) mesh_share_ = gravity::fit_mesh_share(*truncation_);
  flow.share(Field::sources, [this](CellId id, auto& archive) { forest_.list_fields(id, archive); });
}

void GravityStages::save(SavedState& saved) const {
  saved.refreshed = refreshed_;
  saved.horizon = horizon_;
}

void GravityStages::resume(const SavedState& saved) {
  refreshed_ = saved.refreshed;
  horizon_ = saved.horizon;
  if (horizon_ <= rank_.now.tick) move_horizon();
}

void GravityStages::forget_sources() {
  for (CellId id = 0; id < rank_.cells.size(); ++id) {
    if (!rank_.cells[id]) continue;
    forest_.sources(id) = {};
    rank_.cell(id).sources_at.reset();
  }
}

void GravityStages::plant() {
  const Atlas& atlas = rank_.atlas;
  std::uint64_t particles = 0;
  for (const CellId id : atlas.own_cells()) particles += atlas[id].count;
  forest_.reset(atlas.tree(), particles);
  for (const CellId id : atlas.own_cells()) forest_.plant(id, static_cast<std::uint32_t>(atlas[id].count));
  expand(atlas.own_cells(), rank_.now.before);
}

void GravityStages::renew(std::vector<CellId>& changed) {
  if (horizon_ <= rank_.now.tick) {
    move_horizon();
    changed.assign(rank_.atlas.own_cells().begin(), rank_.atlas.own_cells().end());
  }
  expand(changed, rank_.now.after);
}

// Some particle is in that bin or a lower one, so a step does fall on the horizon.
void GravityStages::move_horizon() {
  const std::array counts = count_by_bin(rank_);
  const double enough = refresh_share * static_cast<double>(std::reduce(counts.begin(), counts.end()));
  Bin bin = 0;
  for (auto updates = static_cast<double>(counts[0]); updates < enough;)
    updates = 2 * updates + static_cast<double>(counts[++bin]);
  refreshed_ = rank_.now.tick;
  horizon_ = std::min(time::step_end(bin, refreshed_), time::last_tick);
  if (rank_.logbook) rank_.logbook->step.facts.moves_horizon = true;
}

void GravityStages::expand(std::span<const CellId> cells, const time::Clock& clock) {
  struct Target {
    Bin lowest = time::no_bin;
    time::Clock clock{};
    GravitySettings gravity{};
    double time = 0;
  };
  const auto tick_for = [this](CellId id) { return std::min(rank_.atlas[id].due.tick, horizon_); };
  std::map<time::Tick, Target> targets;
  for (const CellId id : cells) {
    Bin& lowest = targets[tick_for(id)].lowest;
    lowest = std::min(lowest, rank_.atlas[id].lowest);
  }
  for (auto& [tick, target] : targets) {
    target.clock = rank_.timeline.clock(clock.last, tick, target.lowest);
    target.gravity = *rank_.given.at(target.clock.scale_factor).gravity;
    target.time = rank_.timeline.interval(refreshed_, tick).drift;
  }

  flow_.begin();
  flow_.add({.kind = "P2M, M2M", .cost = 300}, cells, [&](CellId id, tasks::WorkerId) {
    Cell& cell = rank_.cell(id);
    const Target& target = targets.at(cell.sources_at.emplace(tick_for(id)));
    gravity::fill_sources(target.gravity, cell.particles, cell.order, target.clock, forest_.sources(id));
    forest_.build(id, gravity::motion_of(cell.particles, cell.order, target.clock, target.time));
  });
  flow_.run();
}

fmm::Opening GravityStages::opening_now(const gravity::Accuracy& accuracy) const {
  return {accuracy.theta(), rank_.timeline.interval(refreshed_, rank_.now.tick).drift, truncation_};
}

fmm::Outline GravityStages::outline_of(NodeId node, const gravity::Accuracy& accuracy) const {
  const Summary& sinks = rank_.atlas[node];
  return {node, sinks.box.at(rank_.now.since_rebuild), accuracy.tolerance(sinks.least_gravity)};
}

std::vector<BlockId> GravityStages::find_near(BlockId block, const gravity::Accuracy& accuracy,
                                              const fmm::Wanted& wanted) const {
  return fmm::find_open_blocks(forest_, rank_.atlas.tree(), opening_now(accuracy),
                               outline_of(block, accuracy), wanted);
}

// Finding it again for the traversal is cheaper than the memory to keep all cells' from the plan.
fmm::Frontier GravityStages::frontier_of(CellId id, const gravity::Accuracy& accuracy,
                                         const fmm::Opening& opening) const {
  const Atlas& atlas = rank_.atlas;
  return fmm::find_frontier(forest_, atlas.tree(), opening, outline_of(id, accuracy),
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
                             if (atlas.is_own(active[i]) && !rank_.logbook)
                               std::erase_if(readers[i].sources, [&](CellId id) { return is_placed(id); });
                             readers[i].sources.shrink_to_fit();
                           });
  halo_ = Halo(atlas, std::move(readers));
  for (const Halo::Route& route : halo_.imports()) {
    forest_.plant(route.cell, static_cast<std::uint32_t>(atlas[route.cell].count));
  }
}

void GravityStages::add(std::span<const CellId> active, const gravity::Accuracy& accuracy) {
  const fmm::Opening opening = opening_now(accuracy);
  plan(active, accuracy, opening);
  std::vector<CellId> stale = halo_.own_sources(rank_.atlas);
  std::erase_if(stale, [&](CellId id) { return is_placed(id); });
  flow_.add({.kind = "drift", .cost = 200, .writes = {Field::sources}}, stale,
            [this](CellId id, tasks::WorkerId) {
              Cell& cell = rank_.cell(id);
              gravity::fill_sources(*rank_.physics.gravity, cell.particles, cell.order, rank_.now.before,
                                    forest_.sources(id));
              cell.sources_at = rank_.now.tick;
            });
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
