#include "step/gravity/stages.hpp"

#include <map>
#include <numeric>
#include <ranges>
#include <utility>

#include "numa/release.hpp"

namespace starling::engine {
namespace {

/// The share of the particles that are updated, at the least, from one horizon to the next.
constexpr double refresh_share = 0.02;

constexpr std::uint64_t targets_per_split = 2;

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

GravityStages::GravityStages(Rank& rank, Dataflow& flow)
    : rank_(rank),
      flow_(flow),
      truncation_(gravity::truncation(*rank.physics.gravity, rank.physics.simulation_box)),
      forest_(rank.forest),
      halo_(rank, Halo::Use::lasting_sources),
      scratch_(rank.scheduler.workers()) {
  if (truncation_) {
    mesh_share_ = gravity::fit_mesh_share(*truncation_);
    forest_.limit_moments_to(truncation_->cut);
  }
  // An active cell's sources were made for the present, and will not outlast it.
  flow.share(DataId::sources, [this](CellId id, auto& archive) {
    const bool is_fleeting = rank_.tree.is_own(id) && rank_.tree[id].lowest <= rank_.now.before.active &&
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
  const std::span<const CellId> own = rank_.tree.own_cells();
  rank_.scheduler.for_each({.kind = "rebuild", .cost = 1e3}, own.size(),
                           [&](std::size_t i, tasks::WorkerId) { forest_.sources(own[i]) = {}; });
  has_forgotten_ = true;
}

void GravityStages::recall_sources() {
  if (std::exchange(has_forgotten_, false)) expand(rank_.tree.own_cells(), rank_.now.before);
}

void GravityStages::plant() {
  const GlobalTree& tree = rank_.tree;
  const std::span<const CellId> own = tree.own_cells();
  std::vector<std::uint32_t> counts(own.size());
  rank_.scheduler.for_each({.kind = "rebuild", .cost = 30}, own.size(), [&](std::size_t i, tasks::WorkerId) {
    counts[i] = static_cast<std::uint32_t>(tree[own[i]].count);
  });
  halo_.forget_imports();
  forest_.reset(tree.topology(), std::reduce(counts.begin(), counts.end(), std::size_t{0}));
  has_forgotten_ = false;
  for (std::size_t i = 0; i < own.size(); ++i) forest_.plant(own[i], counts[i]);
  expand(own, rank_.now.before);
}

void GravityStages::renew(std::vector<CellId>& changed) {
  if (horizon_ <= rank_.now.tick) {
    move_horizon();
    changed.assign(rank_.tree.own_cells().begin(), rank_.tree.own_cells().end());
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
  if (rank_.recorder) rank_.recorder->step.facts.moves_horizon = true;
}

void GravityStages::expand(std::span<const CellId> cells, const time::Clock& clock) {
  struct Epoch {
    Bin lowest = time::no_bin;
    time::Clock clock{};
    GravitySettings gravity{};
    double time = 0;
  };
  const auto tick_for = [this](CellId id) { return std::min(rank_.tree[id].due.tick, horizon_); };
  using LowestBins = std::map<time::Tick, Bin>;
  const std::vector by_worker = rank_.scheduler.tally<LowestBins>(
      {.kind = "plan", .cost = 50}, cells.size(), [&](std::size_t i, LowestBins& mine) {
        Bin& lowest = mine.try_emplace(tick_for(cells[i]), time::no_bin).first->second;
        lowest = std::min(lowest, rank_.tree[cells[i]].lowest);
      });
  std::map<time::Tick, Epoch> epochs;
  for (const auto& [tick, lowest] : by_worker | std::views::join)
    epochs[tick].lowest = std::min(epochs[tick].lowest, lowest);
  for (auto& [tick, epoch] : epochs) {
    epoch.clock = rank_.timeline.clock(clock.last, tick, epoch.lowest);
    epoch.gravity = *rank_.given.at(epoch.clock.scale_factor).gravity;
    epoch.time = rank_.timeline.interval(refreshed_, tick).drift;
  }

  flow_.begin();
  flow_.add({.kind = "P2M, M2M", .cost = 70, .visits_all = true}, cells, [&](CellId id, tasks::WorkerId) {
    const Cell& cell = rank_.cell(id);
    const Epoch& epoch = epochs.at(tick_for(id));
    gravity::fill_sources(epoch.gravity, cell.particles, cell.order, epoch.clock, epoch.time,
                          forest_.sources(id));
    forest_.build(id);
  });
  flow_.run(cells.size() == rank_.tree.own_cells().size() ? rebuild_tier : rank_.now.tier);
}

fmm::Opening GravityStages::opening_now(const gravity::Accuracy& accuracy) const {
  return {accuracy.theta(), rank_.timeline.interval(refreshed_, rank_.now.tick).drift, truncation_};
}

fmm::Outline GravityStages::outline_of(NodeId node, const gravity::Accuracy& accuracy) const {
  const Summary::Due& targets = rank_.tree[node].due;
  return {node, targets.box, accuracy.tolerance(targets.least_gravity)};
}

std::vector<TopLeafId> GravityStages::find_near(TopLeafId top_leaf, const gravity::Accuracy& accuracy,
                                                const fmm::Wanted& wanted) const {
  return fmm::find_open_top_leaves(forest_, rank_.tree.topology(), opening_now(accuracy),
                                   outline_of(top_leaf, accuracy), wanted);
}

bool GravityStages::splits_cells() const {
  constexpr std::uint64_t particles_per_thread =
      100'000;  // A recorder is for as many as the box could keep busy.
  const Summary& whole = rank_.tree.whole();
  const std::uint64_t threads = rank_.recorder ? whole.count / particles_per_thread : rank_.job.threads;
  return shares_cells() && whole.due.updates <= targets_per_split * threads;
}

// A recorder is for any number of threads.
bool GravityStages::shares_cells() const {
  return is_small_step(rank_.now.tier) && (rank_.scheduler.workers() > 1 || rank_.recorder);
}

bool GravityStages::plans_ahead() const { return rank_.world.size() > 1 || rank_.recorder || splits_cells(); }

void GravityStages::find_sources(CellId id, const gravity::Accuracy& accuracy, const fmm::Opening& opening) {
  const GlobalTree& tree = rank_.tree;
  const fmm::Frontier& frontier = rank_.cell(id).frontier =
      fmm::find_frontier(forest_, tree.topology(), opening, outline_of(id, accuracy));
  if (!plans_ahead()) return;
  Halo::Reader& reader = halo_.enter(id);
  for (const CellId source : frontier.open) {
    if (tree.is_foreign(source)) {
      reader.across.push_back(source);
    } else if (rank_.recorder) {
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
             .reads = {{DataId::sources, &halo_}},
             .writes = {DataId::far_field}},
            halo_.readers(), [this, accuracy, opening](CellId id, tasks::WorkerId worker) {
              Cell& cell = rank_.cell(id);
              cell.targets.cell = id;
              gravity::choose_targets(accuracy, cell.particles, cell.order, rank_.now.before, cell.targets);
              if (!plans_ahead()) find_sources(id, accuracy, opening);
              fmm::compute_far_field(forest_, std::exchange(cell.frontier, {}), opening, cell.targets,
                                     scratch_[worker].far);
            });
  return add_near_field();
}

// In a halo's core every pair is softened, so a few cells' direct sums can outlast all else in a small step.
std::uint32_t GravityStages::near_parts(CellId id) const {
  constexpr std::uint64_t most_parts = cell_capacity / fmm::leaf_size, targets_per_part = 16;
  const std::uint64_t parts = std::min(rank_.tree[id].due.updates / targets_per_part, most_parts);
  return shares_cells() && parts > 1 ? static_cast<std::uint32_t>(parts) : 0;
}

// P2P is urgent because it frees its lists. In a small step it is better kept to fill the end, in parts.
std::vector<tasks::TaskId> GravityStages::add_near_field() {
  const auto sum = [this](CellId id, std::uint32_t part, tasks::WorkerId worker) {
    gravity::add_near_field(forest_, mesh_share_, rank_.cell(id).targets, scratch_[worker].near,
                            {part, std::max(near_parts(id), 1U)});
  };
  const auto finish = [this, sum](CellId id, tasks::WorkerId worker) {
    if (near_parts(id) == 0) sum(id, 0, worker);
    Cell& cell = rank_.cell(id);
    if (shares_cells()) cell.near_leaves = mean_near_leaves(cell.targets);
    cell.field.assign(cell.particles.size(), {});
    gravity::store_field(*rank_.physics.gravity, std::exchange(cell.targets, {}), fmm::all_targets,
                         cell.order, cell.field);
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
std::vector<tasks::TaskId> GravityStages::add_split_cells(const gravity::Accuracy& accuracy,
                                                          const fmm::Opening& opening) {
  const auto parts_of = [this](CellId id) {
    constexpr std::uint64_t most_parts = 32;
    return static_cast<std::uint32_t>(
        std::min((rank_.tree[id].due.updates - 1) / targets_per_split + 1, most_parts));
  };
  const auto solve = [this, accuracy, opening, parts_of](CellId id, std::uint32_t part,
                                                         tasks::WorkerId worker) {
    Cell& cell = rank_.cell(id);
    fmm::Targets targets;
    targets.cell = id;
    gravity::choose_targets(accuracy, cell.particles, cell.order, rank_.now.before, targets);
    const auto start_of = [&](std::size_t i) {
      return static_cast<std::uint32_t>(targets.slot.size() * i / parts_of(id));
    };
    const space::Range wanted{start_of(part), start_of(part + 1)};
    fmm::compute_far_field(forest_, cell.frontier, opening, targets, scratch_[worker].far, wanted);
    gravity::add_near_field(forest_, mesh_share_, targets, scratch_[worker].near, {.wanted = wanted});
    gravity::store_field(*rank_.physics.gravity, targets, wanted, cell.order, cell.field);
  };
  return flow_.add(
      {.kind = "M2L to P2P", .cost = 5e3, .reads = {{DataId::sources, &halo_}}, .writes = {DataId::gravity}},
      halo_.readers(), [this](CellId id, tasks::WorkerId) { rank_.cell(id).frontier = {}; },
      {parts_of, solve});
}

void GravityStages::release_sources_after(std::span<const tasks::TaskId> readers) {
  flow_.add_release(DataId::sources, readers,
                    [this] { forest_.discard(halo_.readers(), numa::release_pages); });
}

}  // namespace starling::engine
