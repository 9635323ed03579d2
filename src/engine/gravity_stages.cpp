#include "engine/gravity_stages.hpp"

#include <map>
#include <numeric>
#include <ranges>
#include <utility>

#include "numa/release.hpp"

namespace starling::engine {
namespace {

/// The share of the particles that are updated, at the least, from one horizon to the next.
constexpr double refresh_share = 0.02;

constexpr std::uint64_t sinks_per_split = 2;

float mean_near_leaves(const fmm::Sinks& sinks) {
  float pairs = 0;
  for (const fmm::Sinks::Leaf& leaf : sinks.leaves)
    pairs += static_cast<float>(leaf.sinks.size()) * static_cast<float>(leaf.near.size());
  return pairs / static_cast<float>(std::max<std::size_t>(sinks.slot.size(), 1));
}

/// In a halo's core it is fifty times the usual.
float last_near_cost(const Cell& cell) {
  constexpr float nanoseconds_per_leaf = 30;
  return nanoseconds_per_leaf * cell.near_leaves;
}

}  // namespace

GravityStages::GravityStages(Rank& rank, Dataflow& flow)
    : rank_(rank),
      flow_(flow),
      truncation_(gravity::truncation(*rank.physics.gravity, rank.physics.domain)),
      forest_(rank.forest),
      halo_(rank, Halo::Use::lasting_sources),
      scratch_(rank.scheduler.workers()) {
  if (truncation_) {
    mesh_share_ = gravity::fit_mesh_share(*truncation_);
    forest_.limit_moments_to(truncation_->cut);
  }
  // An active cell's sources were made for the present, and will not outlast it.
  flow.share(Field::sources, [this](CellId id, auto& archive) {
    const bool is_fleeting = rank_.atlas.is_own(id) && rank_.atlas[id].lowest <= rank_.now.before.active &&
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
  const std::span<const CellId> own = rank_.atlas.own_cells();
  rank_.scheduler.for_each({.kind = "rebuild", .cost = 1e3}, own.size(),
                           [&](std::size_t i, tasks::WorkerId) { forest_.sources(own[i]) = {}; });
  has_forgotten_ = true;
}

void GravityStages::recall_sources() {
  if (std::exchange(has_forgotten_, false)) expand(rank_.atlas.own_cells(), rank_.now.before);
}

void GravityStages::plant() {
  const Atlas& atlas = rank_.atlas;
  const std::span<const CellId> own = atlas.own_cells();
  std::vector<std::uint32_t> counts(own.size());
  rank_.scheduler.for_each({.kind = "rebuild", .cost = 30}, own.size(), [&](std::size_t i, tasks::WorkerId) {
    counts[i] = static_cast<std::uint32_t>(atlas[own[i]].count);
  });
  halo_.forget_imports();
  forest_.reset(atlas.tree(), std::reduce(counts.begin(), counts.end(), std::size_t{0}));
  has_forgotten_ = false;
  for (std::size_t i = 0; i < own.size(); ++i) forest_.plant(own[i], counts[i]);
  expand(own, rank_.now.before);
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
  using LowestBins = std::map<time::Tick, Bin>;
  const std::vector by_worker = rank_.scheduler.tally<LowestBins>(
      {.kind = "plan", .cost = 50}, cells.size(), [&](std::size_t i, LowestBins& mine) {
        Bin& lowest = mine.try_emplace(tick_for(cells[i]), time::no_bin).first->second;
        lowest = std::min(lowest, rank_.atlas[cells[i]].lowest);
      });
  std::map<time::Tick, Target> targets;
  for (const auto& [tick, lowest] : by_worker | std::views::join)
    targets[tick].lowest = std::min(targets[tick].lowest, lowest);
  for (auto& [tick, target] : targets) {
    target.clock = rank_.timeline.clock(clock.last, tick, target.lowest);
    target.gravity = *rank_.given.at(target.clock.scale_factor).gravity;
    target.time = rank_.timeline.interval(refreshed_, tick).drift;
  }

  flow_.begin();
  flow_.add({.kind = "P2M, M2M", .cost = 70, .visits_all = true}, cells, [&](CellId id, tasks::WorkerId) {
    const Cell& cell = rank_.cell(id);
    const Target& target = targets.at(tick_for(id));
    gravity::fill_sources(target.gravity, cell.particles, cell.order, target.clock, target.time,
                          forest_.sources(id));
    forest_.build(id);
  });
  flow_.run(cells.size() == rank_.atlas.own_cells().size() ? sweep_tier : rank_.now.tier);
}

fmm::Opening GravityStages::opening_now(const gravity::Accuracy& accuracy) const {
  return {accuracy.theta(), rank_.timeline.interval(refreshed_, rank_.now.tick).drift, truncation_};
}

fmm::Outline GravityStages::outline_of(NodeId node, const gravity::Accuracy& accuracy) const {
  const Summary::Due& sinks = rank_.atlas[node].due;
  return {node, sinks.box, accuracy.tolerance(sinks.least_gravity)};
}

std::vector<BlockId> GravityStages::find_near(BlockId block, const gravity::Accuracy& accuracy,
                                              const fmm::Wanted& wanted) const {
  return fmm::find_open_blocks(forest_, rank_.atlas.tree(), opening_now(accuracy),
                               outline_of(block, accuracy), wanted);
}

bool GravityStages::splits_cells() const {
  constexpr std::uint64_t particles_per_thread =
      100'000;  // A logbook is for as many as the box could keep busy.
  const Summary& whole = rank_.atlas.whole();
  const std::uint64_t threads = rank_.logbook ? whole.count / particles_per_thread : rank_.crew.threads;
  return shares_cells() && whole.due.updates <= sinks_per_split * threads;
}

// A logbook is for any number of threads.
bool GravityStages::shares_cells() const {
  return is_small_step(rank_.now.tier) && (rank_.scheduler.workers() > 1 || rank_.logbook);
}

bool GravityStages::plans_ahead() const { return rank_.world.size() > 1 || rank_.logbook || splits_cells(); }

void GravityStages::find_sources(CellId id, const gravity::Accuracy& accuracy, const fmm::Opening& opening) {
  const Atlas& atlas = rank_.atlas;
  const fmm::Frontier& frontier = rank_.cell(id).frontier =
      fmm::find_frontier(forest_, atlas.tree(), opening, outline_of(id, accuracy));
  if (!plans_ahead()) return;
  Halo::Reader& reader = halo_.enter(id);
  for (const CellId source : frontier.open) {
    if (atlas.is_foreign(source)) {
      reader.across.push_back(source);
    } else if (rank_.logbook) {
      reader.near.push_back(source);
    }
  }
}

Halo& GravityStages::plan(std::span<const CellId> active, const Peers& peers,
                          const gravity::Accuracy& accuracy) {
  halo_.begin(peers);
  halo_.set_readers({active.begin(), active.end()});
  if (!plans_ahead()) return halo_;
  const fmm::Opening opening = opening_now(accuracy);
  rank_.scheduler.for_each({.kind = "plan", .cost = 5e3}, active.size(),
                           [&](std::size_t i, tasks::WorkerId worker) {
                             find_sources(active[i], accuracy, opening);
                             halo_.submit(active[i], worker);
                             if (Cell& cell = rank_.cell(active[i]); splits_cells())
                               cell.field.assign(cell.particles.size(), {});
                           });
  return halo_;
}

std::vector<tasks::TaskId> GravityStages::add(const gravity::Accuracy& accuracy) {
  const fmm::Opening opening = opening_now(accuracy);
  present_ = opening.time;
  for (const Halo::Route& route : halo_.sources().imports) forest_.plant_copy(route.cell);
  if (splits_cells()) return add_split_cells(accuracy, opening);
  flow_.add({.kind = "M2L, L2L, L2P",
             .cost = 800,
             .reads = {{Field::sources, &halo_}},
             .writes = {Field::far_field}},
            halo_.readers(), [this, accuracy, opening](CellId id, tasks::WorkerId worker) {
              Cell& cell = rank_.cell(id);
              cell.sinks.cell = id;
              gravity::choose_sinks(accuracy, cell.particles, cell.order, rank_.now.before, cell.sinks);
              if (!plans_ahead()) find_sources(id, accuracy, opening);
              fmm::compute_far_field(forest_, std::exchange(cell.frontier, {}), opening, cell.sinks,
                                     scratch_[worker].far);
            });
  return add_near_field();
}

// In a halo's core every pair is softened, so a few cells' direct sums can outlast all else in a small step.
std::uint32_t GravityStages::near_parts(CellId id) const {
  constexpr std::uint64_t most_parts = cell_capacity / fmm::leaf_size, sinks_per_part = 16;
  const std::uint64_t parts = std::min(rank_.atlas[id].due.updates / sinks_per_part, most_parts);
  return shares_cells() && parts > 1 ? static_cast<std::uint32_t>(parts) : 0;
}

// P2P is urgent because it frees its lists. In a small step it is better kept to fill the end, in parts.
std::vector<tasks::TaskId> GravityStages::add_near_field() {
  const auto sum = [this](CellId id, std::uint32_t part, tasks::WorkerId worker) {
    gravity::add_near_field(forest_, mesh_share_, rank_.cell(id).sinks, scratch_[worker].near,
                            {part, std::max(near_parts(id), 1U)});
  };
  const auto finish = [this, sum](CellId id, tasks::WorkerId worker) {
    if (near_parts(id) == 0) sum(id, 0, worker);
    Cell& cell = rank_.cell(id);
    if (shares_cells()) cell.near_leaves = mean_near_leaves(cell.sinks);
    cell.field.assign(cell.particles.size(), {});
    gravity::store_field(*rank_.physics.gravity, std::exchange(cell.sinks, {}), fmm::all_sinks, cell.order,
                         cell.field);
  };
  return flow_.add({.kind = "P2P",
                    .cost = 500,
                    .urgent = !shares_cells(),
                    .reads = {{Field::far_field}},
                    .writes = {Field::gravity},
                    .cost_in = shares_cells() ? last_near_cost : nullptr},
                   halo_.readers(), finish, {[this](CellId id) { return near_parts(id); }, sum});
}

// Each part descends the tree by itself. That doubles the work, for threads that would be idle.
std::vector<tasks::TaskId> GravityStages::add_split_cells(const gravity::Accuracy& accuracy,
                                                          const fmm::Opening& opening) {
  const auto parts_of = [this](CellId id) {
    constexpr std::uint64_t most_parts = 32;
    return static_cast<std::uint32_t>(
        std::min((rank_.atlas[id].due.updates - 1) / sinks_per_split + 1, most_parts));
  };
  const auto solve = [this, accuracy, opening, parts_of](CellId id, std::uint32_t part,
                                                         tasks::WorkerId worker) {
    Cell& cell = rank_.cell(id);
    fmm::Sinks sinks;
    sinks.cell = id;
    gravity::choose_sinks(accuracy, cell.particles, cell.order, rank_.now.before, sinks);
    const auto start_of = [&](std::size_t i) {
      return static_cast<std::uint32_t>(sinks.slot.size() * i / parts_of(id));
    };
    const space::Range wanted{start_of(part), start_of(part + 1)};
    fmm::compute_far_field(forest_, cell.frontier, opening, sinks, scratch_[worker].far, wanted);
    gravity::add_near_field(forest_, mesh_share_, sinks, scratch_[worker].near, {.wanted = wanted});
    gravity::store_field(*rank_.physics.gravity, sinks, wanted, cell.order, cell.field);
  };
  return flow_.add(
      {.kind = "M2L to P2P", .cost = 5e3, .reads = {{Field::sources, &halo_}}, .writes = {Field::gravity}},
      halo_.readers(), [this](CellId id, tasks::WorkerId) { rank_.cell(id).frontier = {}; },
      {parts_of, solve});
}

void GravityStages::release_sources_after(std::span<const tasks::TaskId> readers) {
  flow_.add_release(Field::sources, readers,
                    [this] { forest_.discard(halo_.readers(), numa::release_pages); });
}

}  // namespace starling::engine
