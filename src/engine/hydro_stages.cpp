#include "engine/hydro_stages.hpp"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <utility>

#include "base/error.hpp"
#include "engine/advance.hpp"
#include "engine/reach.hpp"
#include "engine/step_choice.hpp"
#include "sph/evolve.hpp"

namespace starling::engine {
namespace {

/// A chart of multipoles alone opens a block too, but brings no cells.
void expect_summaries(const Rank& rank, BlockId block) {
  const std::span<const CellId> cells = rank.atlas.cells_in(block);
  if (cells.empty() || !rank.cells[cells.front()])
    throw RunError("The gas of block {} is needed, but this rank was not told of its cells.", block);
}

}  // namespace

HydroStages::HydroStages(Rank& rank, Dataflow& flow)
    : rank_(rank), flow_(flow), halo_(rank, Halo::Use::replies), scratch_(rank.scheduler.workers()) {
  flow.share(Field::drifted, [&rank](CellId id, auto& archive) { rank.cell(id).view.drift_part(archive); });
  flow.share(Field::densities,
             [&rank](CellId id, auto& archive) { rank.cell(id).view.density_part(archive); });
  flow.share(Field::wakes, [&rank](CellId id, auto& archive) { archive(rank.cell(id).pass.wakes); });
}

std::vector<BlockId> HydroStages::find_near(BlockId block, const fmm::Wanted& wanted) const {
  if (!is_active(block)) return {};
  const Reach reach(rank_, rank_.atlas[block]);
  return rank_.atlas.tree().find_blocks(
      [&](NodeId node) { return wanted(node) && reach.meets(rank_.atlas[node]); });
}

// A sweep's front follows single cells. Otherwise whole blocks are waited for, which leaves the graph a tenth
// of the edges.
void HydroStages::note_source(CellId source, Halo::Reader& reader) const {
  if (rank_.logbook || is_sweeping_) reader.near.push_back(source);
  if (!is_active(source)) return;
  const NodeId awaited = is_sweeping_ ? source : rank_.atlas.block_of(source);
  if (reader.awaited.empty() || reader.awaited.back() != awaited) reader.awaited.push_back(awaited);
}

void HydroStages::find_neighbours(CellId id) {
  Halo::Reader& reader = halo_.enter(id);
  const Atlas& atlas = rank_.atlas;
  const Reach reach(rank_, atlas[id]);
  constexpr std::size_t usual_neighbours = 48;
  std::vector<sph::Neighbour> images;
  images.reserve(usual_neighbours);
  atlas.tree().walk(atlas.tree().root(), [&](NodeId node) {
    if (!atlas.tree().is_cell(node)) {
      const bool meets = reach.meets(atlas[node]);
      if (meets && atlas.tree().is_block(node)) expect_summaries(rank_, node);
      return meets;
    }
    const auto add = [&](const Vec3d& shift) {
      images.push_back({atlas.number(node), &rank_.cell(node).view, shift});
    };
    if (!reach.for_each_image(atlas[node], add)) return false;
    if (atlas.is_own(node)) {
      if (!is_sweeping_) mark_read(node);
      note_source(node, reader);
    } else {
      reader.across.push_back(node);
    }
    return false;
  });
  Cell& cell = rank_.cell(id);
  cell.pass = {};
  cell.pass.gas = cell.particles.gas;
  cell.pass.view = &cell.view;
  cell.pass.neighbours = std::move(images);
  if (is_sweeping_) cell.pass.neighbours.shrink_to_fit();
  cell.pass.spares_memory = pace_of(rank_.now.tier) == 0 && rank_.spares_memory();
  cell.pass.longest = rank_.now.longest;
  cell.pass.is_repeat = rank_.now.is_repeat;
  cell.pass.max_support = atlas[id].due.support;
}

Halo& HydroStages::plan(std::span<const CellId> active, const Peers& peers) {
  std::uint64_t updates = 0;
  for (const CellId id : active) updates += rank_.atlas[id].due.updates;
  is_sweeping_ = rank_.sweeps(updates);
  halo_.begin(peers);
  is_read_.resize(rank_.atlas.tree().nodes());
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
  for (const NodeId node : {id, rank_.atlas.block_of(id)}) {
    if (const std::atomic_ref mark(is_read_[node]); mark == 0) mark.store(1, std::memory_order_relaxed);
  }
}

std::vector<CellId> HydroStages::take_read() {
  std::vector<BlockId> blocks;
  std::ranges::copy_if(rank_.atlas.own_blocks(), std::back_inserter(blocks),
                       [&](BlockId block) { return is_read_[block] != 0; });
  return rank_.scheduler.collect<CellId>({.kind = "plan", .cost = 1e3}, blocks.size(),
                                         [&](std::size_t i, std::vector<CellId>& read) {
                                           for (const CellId id : rank_.atlas.cells_in(blocks[i])) {
                                             if (std::exchange(is_read_[id], 0) != 0) read.push_back(id);
                                           }
                                           is_read_[blocks[i]] = 0;
                                         });
}

void HydroStages::predict(CellId id, sph::View& view) const {
  sph::drift(rank_.cell(id).particles.gas, *rank_.physics.hydro, rank_.now.before, rank_.atlas[id].support,
             view);
}

void HydroStages::with_sources(Sweep::Task task, const std::function<void()>& loop) {
  if (sweep_) sweep_->open(task);
  loop();
  if (sweep_) sweep_->close(task);
}

// A graph of its own spares every density an edge from each of its neighbours.
void HydroStages::drift() {
  const std::span<const Halo::Route> exports = halo_.sources().exports;
  rank_.scheduler.for_each({.kind = "plan", .cost = 20}, exports.size(),
                           [&](std::size_t i, tasks::WorkerId) { mark_read(exports[i].cell); });
  const std::vector<CellId> read = take_read();
  sweep_.reset();
  if (is_sweeping_) {
    sweep_.emplace(rank_, halo_, [this](CellId id, sph::View& view) { predict(id, view); });
    for (const CellId id : rank_.atlas.own_cells()) rank_.cell(id).view = {};
  }
  flow_.begin();
  flow_.add({.kind = "drift", .cost = 15, .visits_all = true}, read, [this](CellId id, tasks::WorkerId) {
    if (!sweep_) return predict(id, rank_.cell(id).view);
    sweep_->hold(id);
  });
  flow_.run(rank_.now.tier);
}

std::vector<tasks::TaskId> HydroStages::add_density_and(std::size_t loops, std::function<void(CellId)> then) {
  Dataflow::Stage density{
      .kind = "density", .cost = 350, .reads = {{Field::drifted, &halo_}}, .writes = {Field::densities}};
  if (sweep_) density.turns = sweep_->plan(loops);
  density.joins_blocks = !sweep_ && loops > 1;
  return flow_.add(density, halo_.readers(),
                   [this, then = std::move(then)](CellId id, tasks::WorkerId worker) {
                     with_sources({id, 0}, [&] {
                       sph::Pass& pass = rank_.cell(id).pass;
                       pass.waits_long = sweep_ && sweep_->waits_long(id);
                       sph::compute_density(*rank_.physics.hydro, rank_.now.before, pass, scratch_[worker]);
                       then(id);
                     });
                   });
}

void HydroStages::add_settling() {
  add_density_and(1, [this](CellId id) {
    Cell& cell = rank_.cell(id);
    sph::keep_density(rank_.physics.hydro->kernel, cell.pass, cell.particles.gas);
    cell.pass.overflowed = std::exchange(cell.pass, {}).overflowed;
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
  sph::compute_forces(*rank_.physics.hydro, rank_.now.before, choose_bin, cell.pass, scratch);
  kick(rank_, id);
}

// These are urgent because a cell's neighbour lists take memory until its forces are done.
void HydroStages::add_forces() {
  flow_.add({.kind = "force",
             .cost = 250,
             .urgent = true,
             .reads = {{Field::densities, &halo_}, {Field::gravity}},
             .writes = {Field::wakes}},
            halo_.readers(), [this](CellId id, tasks::WorkerId worker) {
              with_sources({id, 1}, [&] { sum_forces(id, scratch_[worker]); });
            });
  if (rank_.physics.hydro->limiter) flow_.reply(Field::wakes, halo_);
}

}  // namespace starling::engine
