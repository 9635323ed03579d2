#include "step/hydro/stages.hpp"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <utility>

#include "base/error.hpp"
#include "physics/hydro/evolve.hpp"
#include "step/hydro/reach.hpp"

namespace starling::engine {
namespace {

/// Multipoles alone open a top leaf too, but bring no summaries.
void expect_summaries(const Domain& domain, TopLeafId top_leaf) {
  const std::span<const CellId> cells = domain.tree.cells_in(top_leaf);
  if (cells.empty() || domain.tree.last_measure(cells.front()) == 0)
    throw RunError("The gas of top leaf {} is needed, but this rank was not told of its cells.", top_leaf);
}

}  // namespace

HydroStages::HydroStages(const Runtime& runtime, const Domain& domain, const StepContext& now, Dataflow& flow,
                         CellArray<HydroCell>& cells, Integrator& integrator)
    : runtime_(runtime),
      domain_(domain),
      now_(now),
      flow_(flow),
      cells_(cells),
      integrator_(integrator),
      halo_(runtime, domain, Halo::Use::replies),
      wake_ups_(runtime, domain, flow),
      gradients_(flow.add_data()),
      scratch_(runtime.scheduler.workers()) {
  flow.share(DataId::drifted,
             [&cells](CellId id, auto& archive) { cells[id].predicted.drift_part(archive); });
  flow.share(DataId::densities,
             [&cells](CellId id, auto& archive) { cells[id].predicted.density_part(archive); });
  flow.share(gradients_, [&cells](CellId id, auto& archive) { cells[id].predicted.gradient_part(archive); });
}

bool HydroStages::has_overflowed() const {
  return std::ranges::any_of(active(), [&](CellId id) { return cells_[id].work.overflowed; });
}

std::vector<TopLeafId> HydroStages::find_near(TopLeafId top_leaf, const fmm::Wanted& wanted) const {
  if (!is_active(top_leaf)) return {};
  const Reach reach(now_, domain_.tree[top_leaf]);
  return domain_.tree.topology().find_top_leaves(
      [&](NodeId node) { return wanted(node) && reach.meets(domain_.tree[node]); });
}

// A wavefront's front follows single cells. Otherwise whole top leaves are waited for, which leaves the graph
// a tenth of the edges.
void HydroStages::note_source(CellId source, Halo::Reader& reader) const {
  if (runtime_.plans_for_any_owners() || has_wavefront_) reader.near.push_back(source);
  if (!is_active(source)) return;
  const NodeId awaited = has_wavefront_ ? source : domain_.tree.top_leaf_of(source);
  if (reader.awaited.empty() || reader.awaited.back() != awaited) reader.awaited.push_back(awaited);
}

void HydroStages::find_neighbours(CellId id) {
  Halo::Reader& reader = halo_.enter(id);
  const GlobalTree& tree = domain_.tree;
  const Reach reach(now_, tree[id]);
  constexpr std::size_t usual_neighbours = 48;
  std::vector<sph::Neighbour> images;
  images.reserve(usual_neighbours);
  tree.topology().walk(tree.topology().root(), [&](NodeId node) {
    if (!tree.topology().is_cell(node)) {
      const bool meets = reach.meets(tree[node]);
      if (meets && tree.topology().is_top_leaf(node)) expect_summaries(domain_, node);
      return meets;
    }
    const auto add = [&](const Vec3d& shift) {
      images.push_back({tree.number(node), &cells_[node].predicted, shift});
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
  HydroCell& cell = cells_[id];
  cell.work = {};
  cell.work.gas = domain_.cell(id).particles.gas();
  cell.work.rows = domain_.cell(id).particles.gas().rows();
  cell.work.predicted = &cell.predicted;
  cell.work.neighbours = std::move(images);
  if (has_wavefront_) cell.work.neighbours.shrink_to_fit();
  cell.work.spares_memory = pace_of(now_.tier) == 0 && runtime_.memory.is_lean();
  cell.work.longest = now_.longest;
  cell.work.is_repeat = is_repeat_;
  cell.work.max_support = tree[id].due.support;
}

Halo& HydroStages::plan(std::span<const CellId> active, const Peers& peers, bool is_repeat) {
  is_repeat_ = is_repeat;
  cells_.fit(domain_.tree);
  wake_ups_.fit();
  std::uint64_t updates = 0;
  for (const CellId id : active) updates += domain_.tree[id].due.updates;
  has_wavefront_ = runtime_.memory.uses_wavefront(updates);
  halo_.begin(peers);
  is_read_.resize(domain_.tree.topology().nodes());
  constexpr CellId no_reader = ~CellId{0};
  std::vector<CellId> readers(active.size(), no_reader);
  runtime_.scheduler.for_each({.kind = "plan", .cost = 4e3}, active.size(),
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
  for (const NodeId node : {id, domain_.tree.top_leaf_of(id)}) {
    if (const std::atomic_ref mark(is_read_[node]); mark == 0) mark.store(1, std::memory_order_relaxed);
  }
}

std::vector<CellId> HydroStages::take_read() {
  std::vector<TopLeafId> top_leaves;
  std::ranges::copy_if(domain_.tree.own_top_leaves(), std::back_inserter(top_leaves),
                       [&](TopLeafId top_leaf) { return is_read_[top_leaf] != 0; });
  return runtime_.scheduler.collect<CellId>({.kind = "plan", .cost = 1e3}, top_leaves.size(),
                                            [&](std::size_t i, std::vector<CellId>& read) {
                                              for (const CellId id : domain_.tree.cells_in(top_leaves[i])) {
                                                if (std::exchange(is_read_[id], 0) != 0) read.push_back(id);
                                              }
                                              is_read_[top_leaves[i]] = 0;
                                            });
}

void HydroStages::predict(CellId id, sph::PredictedGas& predicted) const {
  sph::drift(domain_.cell(id).particles.gas(), settings(), now_.before, domain_.tree[id].support, predicted,
             domain_.cell(id).particles.gas().rows());
}

void HydroStages::with_sources(Wavefront::Task task, const std::function<void()>& loop) {
  if (wavefront_) wavefront_->open(task);
  loop();
  if (wavefront_) wavefront_->close(task);
}

// A graph of its own spares every density an edge from each of its neighbours.
void HydroStages::drift() {
  const std::span<const Halo::Route> exports = halo_.sources().exports;
  runtime_.scheduler.for_each({.kind = "plan", .cost = 20}, exports.size(),
                              [&](std::size_t i, tasks::WorkerId) { mark_read(exports[i].cell); });
  const std::vector<CellId> read = take_read();
  wavefront_.reset();
  if (has_wavefront_) {
    wavefront_.emplace(runtime_.scheduler, domain_, now_, halo_, cells_,
                       [this](CellId id, sph::PredictedGas& predicted) { predict(id, predicted); });
    const std::span<const CellId> own = domain_.tree.own_cells();
    runtime_.scheduler.for_each({.kind = "plan", .cost = 200}, own.size(),
                                [&](std::size_t i, tasks::WorkerId) { cells_[own[i]].predicted = {}; });
  }
  flow_.begin();
  flow_.add({.kind = "drift", .cost = 15, .visits_all = true}, read, [this](CellId id, tasks::WorkerId) {
    if (!wavefront_) return predict(id, cells_[id].predicted);
    wavefront_->hold(id);
  });
  flow_.run(now_.tier);
}

std::vector<tasks::TaskId> HydroStages::add_density_and(std::size_t loops, std::function<void(CellId)> then) {
  Stage density{
      .kind = "density", .cost = 350, .reads = {{DataId::drifted, &halo_}}, .writes = {DataId::densities}};
  if (wavefront_) density.turns = wavefront_->plan(loops);
  density.joins_top_leaves = !wavefront_ && loops > 1;
  return flow_.add(density, halo_.readers(),
                   [this, then = std::move(then)](CellId id, tasks::WorkerId worker) {
                     with_sources({id, 0}, [&] {
                       sph::HydroWork& hydro_work = cells_[id].work;
                       hydro_work.waits_long = wavefront_ && wavefront_->waits_long(id);
                       sph::compute_density(settings(), now_.before, hydro_work, scratch_[worker]);
                       then(id);
                     });
                   });
}

void HydroStages::add_settling() {
  add_density_and(1, [this](CellId id) {
    HydroCell& cell = cells_[id];
    sph::keep_density(*now_.physics.hydro, cell.work, domain_.cell(id).particles.gas());
    cell.work.overflowed = std::exchange(cell.work, {}).overflowed;
  });
}

std::vector<tasks::TaskId> HydroStages::add_density() {
  return add_density_and(has_gradient_loop() ? 3 : 2, [](CellId) {});
}

void HydroStages::sum_forces(CellId id, sph::Scratch& scratch) {
  HydroCell& cell = cells_[id];
  const sph::Comoving comoving(*now_.physics.hydro, now_.before);
  const auto choose_bin = [&](const sph::Update& update, sph::Force& force) {
    return integrator_.choose_bin(id, comoving, update, force);
  };
  sph::compute_forces(*now_.physics.hydro, now_.before, choose_bin, cell.work, scratch);
  wake_ups_.post(id, std::move(cell.work.wakes));
  integrator_.kick(id);
}

void HydroStages::add_gradients() {
  flow_.add({.kind = "gradient",
             .cost = 600,
             .urgent = true,
             .reads = {{DataId::densities, &halo_}},
             .writes = {gradients_},
             .joins_top_leaves = !wavefront_},
            halo_.readers(), [this](CellId id, tasks::WorkerId worker) {
              with_sources({id, 1}, [&] {
                sph::compute_gradients(*now_.physics.hydro, now_.before, cells_[id].work, scratch_[worker]);
              });
            });
}

// These are urgent because a cell's neighbour lists take memory until its forces are done.
void HydroStages::add_forces() {
  if (has_gradient_loop()) add_gradients();
  flow_.add({.kind = "force",
             .cost = 250,
             .urgent = true,
             .reads = {{has_gradient_loop() ? gradients_ : DataId::densities, &halo_}, {DataId::gravity}},
             .writes = {wake_ups_.data()}},
            halo_.readers(), [this](CellId id, tasks::WorkerId worker) {
              with_sources({id, has_gradient_loop() ? 2U : 1U}, [&] { sum_forces(id, scratch_[worker]); });
            });
  if (now_.physics.hydro->limiter) flow_.reply(wake_ups_.data(), halo_, for_replies(now_.tier));
}

}  // namespace starling::engine
