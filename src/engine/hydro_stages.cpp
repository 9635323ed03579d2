#include "engine/hydro_stages.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/sort_unique.hpp"
#include "engine/advance.hpp"
#include "engine/reach.hpp"
#include "engine/step_choice.hpp"
#include "sph/evolve.hpp"

namespace starling::engine {

HydroStages::HydroStages(Rank& rank, Dataflow& flow)
    : rank_(rank), flow_(flow), scratch_(rank.scheduler.workers()) {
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

void HydroStages::find_neighbours(CellId id, std::span<std::uint8_t> is_read) {
  Halo::Reader& reader = halo_.enter(id);
  const Atlas& atlas = rank_.atlas;
  const bool is_own = atlas.is_own(id);
  const Reach reach(rank_, atlas[id]);
  constexpr std::size_t usual_neighbours = 48;
  std::vector<sph::Neighbour> images;
  images.reserve(usual_neighbours);
  atlas.tree().walk(atlas.tree().root(), [&](NodeId node) {
    if (!is_own && !atlas.is_own(node)) return false;
    if (!atlas.tree().is_cell(node)) return reach.meets(atlas[node]);
    const auto add = [&](const Vec3d& shift) {
      images.push_back({atlas.number(node), &rank_.cell(node).view, shift});
    };
    if (!reach.for_each_image(atlas[node], add)) return false;
    if (const std::atomic_ref mark(is_read[node]); mark == 0) mark = 1;
    if (atlas.is_own(node) != is_own) {
      reader.across.push_back(node);
    } else if (is_active(node)) {
      reader.busy.push_back(node);
    } else if (rank_.logbook || is_sweeping_) {
      reader.idle.push_back(node);
    }
    return false;
  });
  if (!is_own) return;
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

std::vector<CellId> HydroStages::plan(std::span<const CellId> active) {
  const Atlas& atlas = rank_.atlas;
  std::vector<CellId> readers;
  std::ranges::copy_if(active, std::back_inserter(readers), [this](CellId id) { return is_active(id); });
  halo_.begin(atlas);
  std::vector<std::uint8_t> is_read(atlas.tree().nodes());
  rank_.scheduler.for_each({.kind = "plan", .cost = 4e3}, readers.size(),
                           [&](std::size_t i, tasks::WorkerId) { find_neighbours(readers[i], is_read); });
  halo_.connect(atlas, std::move(readers));

  std::vector<CellId> read;
  std::ranges::copy_if(atlas.own_cells(), std::back_inserter(read),
                       [&](CellId id) { return is_read[id] != 0; });
  return read;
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
void HydroStages::drift(std::span<const CellId> active) {
  std::uint64_t updates = 0;
  for (const CellId id : active) updates += rank_.atlas.is_own(id) ? rank_.atlas[id].due.updates : 0;
  is_sweeping_ = rank_.sweeps(updates);
  std::vector<CellId> read = plan(active);
  sweep_.reset();
  if (is_sweeping_) {
    sweep_.emplace(rank_, halo_, [this](CellId id, sph::View& view) { predict(id, view); });
    for (const CellId id : rank_.atlas.own_cells()) rank_.cell(id).view = {};
    read.clear();
    std::ranges::transform(halo_.sources().exports, std::back_inserter(read), &Halo::Route::cell);
    sort_unique(read);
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
  return flow_.add(density, halo_.own_readers(),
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
            halo_.own_readers(), [this](CellId id, tasks::WorkerId worker) {
              with_sources({id, 1}, [&] { sum_forces(id, scratch_[worker]); });
            });
  if (rank_.physics.hydro->limiter) flow_.reply(Field::wakes, halo_);
}

std::vector<CellId> HydroStages::holders() const {
  if (!rank_.physics.hydro->limiter) return {};
  std::vector<CellId> cells(halo_.own_readers().begin(), halo_.own_readers().end());
  std::ranges::transform(halo_.replies().imports, std::back_inserter(cells), &Halo::Route::cell);
  std::erase_if(cells, [&](CellId id) { return rank_.cell(id).pass.wakes.empty(); });
  return cells;
}

void HydroStages::forget_calls() {
  for (const CellId id : holders()) rank_.cell(id).pass.wakes = std::vector<sph::Wake>();
}

Callers HydroStages::callers() const {
  const auto number_of = [&](CellId id) { return rank_.atlas.number(id); };
  std::vector<CellId> in_order = holders();
  std::ranges::sort(in_order, {}, number_of);

  Callers callers;
  const std::span<const CellId> own = rank_.atlas.own_cells();
  for (const CellId holder : in_order) {
    for (std::optional<std::uint32_t> last; const sph::Wake& call : rank_.cell(holder).pass.wakes) {
      if (std::exchange(last, call.cell) == call.cell) continue;
      const auto called = std::ranges::lower_bound(own, call.cell, {}, number_of);
      if (called != own.end() && number_of(*called) == call.cell) callers[*called].push_back(holder);
    }
  }
  return callers;
}

}  // namespace starling::engine
