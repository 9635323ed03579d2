#include "step/hydro/stages.hpp"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <utility>

#include "base/error.hpp"
#include "physics/hydro/evolve.hpp"
#include "step/hydro/reach.hpp"
#include "step/kick.hpp"
#include "step/step_choice.hpp"

namespace starling::engine {
namespace {

/// A chart of multipoles alone opens a top leaf too, but brings no cells.
void expect_summaries(const Rank& rank, TopLeafId top_leaf) {
  const std::span<const CellId> cells = rank.tree.cells_in(top_leaf);
  if (cells.empty() || !rank.cells[cells.front()])
    throw RunError("The gas of block {} is needed, but this rank was not told of its cells.", top_leaf);
}

}  // namespace

HydroStages::HydroStages(Rank& rank, Dataflow& flow)
    : rank_(rank), flow_(flow), halo_(rank, Halo::Use::replies), scratch_(rank.scheduler.workers()) {
  flow.share(DataId::drifted,
             [&rank](CellId id, auto& archive) { rank.cell(id).predicted.drift_part(archive); });
  flow.share(DataId::densities,
             [&rank](CellId id, auto& archive) { rank.cell(id).predicted.density_part(archive); });
  flow.share(DataId::wakes, [&rank](CellId id, auto& archive) { archive(rank.cell(id).hydro_work.wakes); });
}

std::vector<TopLeafId> HydroStages::find_near(TopLeafId top_leaf, const fmm::Wanted& wanted) const {
  if (!is_active(top_leaf)) return {};
  const Reach reach(rank_, rank_.tree[top_leaf]);
  return rank_.tree.topology().find_top_leaves(
      [&](NodeId node) { return wanted(node) && reach.meets(rank_.tree[node]); });
}

// A wavefront's front follows single cells. Otherwise whole top leaves are waited for, which leaves the graph
// a tenth of the edges.
void HydroStages::note_source(CellId source, Halo::Reader& reader) const {
  if (rank_.recorder || has_wavefront_) reader.near.push_back(source);
  if (!is_active(source)) return;
  const NodeId awaited = has_wavefront_ ? source : rank_.tree.top_leaf_of(source);
  if (reader.awaited.empty() || reader.awaited.back() != awaited) reader.awaited.push_back(awaited);
}

void HydroStages::find_neighbours(CellId id) {
  Halo::Reader& reader = halo_.enter(id);
  const GlobalTree& tree = rank_.tree;
  const Reach reach(rank_, tree[id]);
  constexpr std::size_t usual_neighbours = 48;
  std::vector<sph::Neighbour> images;
  images.reserve(usual_neighbours);
  tree.topology().walk(tree.topology().root(), [&](NodeId node) {
    if (!tree.topology().is_cell(node)) {
      const bool meets = reach.meets(tree[node]);
      if (meets && tree.topology().is_top_leaf(node)) expect_summaries(rank_, node);
      return meets;
    }
    const auto add = [&](const Vec3d& shift) {
      images.push_back({tree.number(node), &rank_.cell(node).predicted, shift});
    };
    if (!reach.for_each_image(tree[node], add)) return false;
    if (tree.is_own(node)) {
      if (!has_wavefront_) mark_read(node);
      note_source(node, reader);
    } else {
      reader.across.push_back(node);
    }
    return false;
  });
  Cell& cell = rank_.cell(id);
  cell.hydro_work = {};
  cell.hydro_work.gas = cell.particles.gas;
  cell.hydro_work.predicted = &cell.predicted;
  cell.hydro_work.neighbours = std::move(images);
  if (has_wavefront_) cell.hydro_work.neighbours.shrink_to_fit();
  cell.hydro_work.spares_memory = pace_of(rank_.now.tier) == 0 && rank_.spares_memory();
  cell.hydro_work.longest = rank_.now.longest;
  cell.hydro_work.is_repeat = rank_.now.is_repeat;
  cell.hydro_work.max_support = tree[id].due.support;
}

Halo& HydroStages::plan(std::span<const CellId> active, const Peers& peers) {
  std::uint64_t updates = 0;
  for (const CellId id : active) updates += rank_.tree[id].due.updates;
  has_wavefront_ = rank_.uses_wavefront(updates);
  halo_.begin(peers);
  is_read_.resize(rank_.tree.topology().nodes());
  constexpr CellId no_reader = ~CellId{0};
  std::vector<CellId> readers(active.size(), no_reader);
  rank_.scheduler.for_each({.kind = "plan", .cost = 4e3}, active.size(),
                           [&](std::size_t i, tasks::WorkerId worker) {
                             if (!is_active(active[i])) return;
                             find_neighbours(readers[i] = active[i]);
                             halo_.submit(active[i], worker);
                           });
  std::erase(readers, no_reader);
  halo_.set_readers(std::move(readers));
  return halo_;
}

void HydroStages::mark_read(CellId id) {
  for (const NodeId node : {id, rank_.tree.top_leaf_of(id)}) {
    if (const std::atomic_ref mark(is_read_[node]); mark == 0) mark.store(1, std::memory_order_relaxed);
  }
}

std::vector<CellId> HydroStages::take_read() {
  std::vector<TopLeafId> top_leaves;
  std::ranges::copy_if(rank_.tree.own_top_leaves(), std::back_inserter(top_leaves),
                       [&](TopLeafId top_leaf) { return is_read_[top_leaf] != 0; });
  return rank_.scheduler.collect<CellId>({.kind = "plan", .cost = 1e3}, top_leaves.size(),
                                         [&](std::size_t i, std::vector<CellId>& read) {
                                           for (const CellId id : rank_.tree.cells_in(top_leaves[i])) {
                                             if (std::exchange(is_read_[id], 0) != 0) read.push_back(id);
                                           }
                                           is_read_[top_leaves[i]] = 0;
                                         });
}

void HydroStages::predict(CellId id, sph::PredictedGas& predicted) const {
  sph::drift(rank_.cell(id).particles.gas, *rank_.physics.hydro, rank_.now.before, rank_.tree[id].support,
             predicted);
}

void HydroStages::with_sources(Wavefront::Task task, const std::function<void()>& loop) {
  if (wavefront_) wavefront_->open(task);
  loop();
  if (wavefront_) wavefront_->close(task);
}

// A graph of its own spares every density an edge from each of its neighbours.
void HydroStages::drift() {
  const std::span<const Halo::Route> exports = halo_.sources().exports;
  rank_.scheduler.for_each({.kind = "plan", .cost = 20}, exports.size(),
                           [&](std::size_t i, tasks::WorkerId) { mark_read(exports[i].cell); });
  const std::vector<CellId> read = take_read();
  wavefront_.reset();
  if (has_wavefront_) {
    wavefront_.emplace(rank_, halo_,
                       [this](CellId id, sph::PredictedGas& predicted) { predict(id, predicted); });
    for (const CellId id : rank_.tree.own_cells()) rank_.cell(id).predicted = {};
  }
  flow_.begin();
  flow_.add({.kind = "drift", .cost = 15, .visits_all = true}, read, [this](CellId id, tasks::WorkerId) {
    if (!wavefront_) return predict(id, rank_.cell(id).predicted);
    wavefront_->hold(id);
  });
  flow_.run(rank_.now.tier);
}

std::vector<tasks::TaskId> HydroStages::add_density_and(std::size_t loops, std::function<void(CellId)> then) {
  Dataflow::Stage density{
      .kind = "density", .cost = 350, .reads = {{DataId::drifted, &halo_}}, .writes = {DataId::densities}};
  if (wavefront_) density.turns = wavefront_->plan(loops);
  density.joins_top_leaves = !wavefront_ && loops > 1;
  return flow_.add(
      density, halo_.readers(), [this, then = std::move(then)](CellId id, tasks::WorkerId worker) {
        with_sources({id, 0}, [&] {
          sph::HydroWork& hydro_work = rank_.cell(id).hydro_work;
          hydro_work.waits_long = wavefront_ && wavefront_->waits_long(id);
          sph::compute_density(*rank_.physics.hydro, rank_.now.before, hydro_work, scratch_[worker]);
          then(id);
        });
      });
}

void HydroStages::add_settling() {
  add_density_and(1, [this](CellId id) {
    Cell& cell = rank_.cell(id);
    sph::keep_density(rank_.physics.hydro->kernel, cell.hydro_work, cell.particles.gas);
    cell.hydro_work.overflowed = std::exchange(cell.hydro_work, {}).overflowed;
  });
}

std::vector<tasks::TaskId> HydroStages::add_density() {
  return add_density_and(2, [](CellId) {});
}

void HydroStages::sum_forces(CellId id, sph::Scratch& scratch) {
  Cell& cell = rank_.cell(id);
  const sph::Comoving comoving(*rank_.physics.hydro, rank_.now.before);
  const auto choose_bin = [&](const sph::Update& update, const sph::Force& force) {
    return choose_gas_bin(rank_, comoving, cell, update, force);
  };
  sph::compute_forces(*rank_.physics.hydro, rank_.now.before, choose_bin, cell.hydro_work, scratch);
  kick(rank_, id);
}

// These are urgent because a cell's neighbour lists take memory until its forces are done.
void HydroStages::add_forces() {
  flow_.add({.kind = "force",
             .cost = 250,
             .urgent = true,
             .reads = {{DataId::densities, &halo_}, {DataId::gravity}},
             .writes = {DataId::wakes}},
            halo_.readers(), [this](CellId id, tasks::WorkerId worker) {
              with_sources({id, 1}, [&] { sum_forces(id, scratch_[worker]); });
            });
  if (rank_.physics.hydro->limiter) flow_.reply(DataId::wakes, halo_);
}

}  // namespace starling::engine
