#include "step/stepper.hpp"

#include <algorithm>
#include <utility>

#include "numa/release.hpp"
#include "physics/hydro/evolve.hpp"
#include "step/kick.hpp"

namespace starling::engine {
Stepper::Stepper(Rank& rank) : rank_(rank), flow_(rank), post_(rank.world), smooth_(rank, flow_) {
  if (rank.physics.hydro) hydro_.emplace(rank, flow_);
  if (rank.physics.gravity) gravity_.emplace(rank, flow_);
}

void Stepper::adopt_cells() {
  remote_tree_ = RemoteTree(rank_);
  if (rank_.recorder) rank_.recorder->note_new_cells();
  if (gravity_) gravity_->plant();
  publish(rank_, rank_.tree.own_cells(), {});
}

void Stepper::save(SavedState& saved) const {
  if (gravity_) gravity_->save(saved);
}

void Stepper::resume(const SavedState& saved) {
  if (gravity_) gravity_->resume(saved);
}

void Stepper::forget_predictions() {
  if (gravity_) gravity_->forget_sources();
  rank_.scheduler.for_each({.kind = "rebuild", .cost = 1e3}, rank_.cells.size(),
                           [&](std::size_t id, tasks::WorkerId) {
                             if (rank_.cells[id]) rank_.cells[id]->forget_prediction();
                           });
}

void Stepper::prepare() {
  if (hydro_) settle_smoothing_lengths();
  if (gravity_ && !rank_.physics.gravity->geometric) estimate_accelerations();
  for (const CellId id : rank_.tree.own_cells()) rank_.cell(id).work = {};  // No step will be like this.
}

void Stepper::settle_smoothing_lengths() {
  const HydroSettings& hydro = *rank_.physics.hydro;
  const auto fallback = static_cast<float>(1e-3 * rank_.physics.simulation_box.size.x);
  flow_.begin();
  revise({.kind = "start", .cost = 100}, rank_.tree.own_cells(), [&](Cell& cell) {
    sph::prepare(hydro, cell.particles.gas, fallback);
    cell.headroom = 2;
    return !cell.particles.gas.empty();
  });

  while (rank_.tree.whole().unsettled) {
    begin(&Summary::unsettled, true, std::nullopt);
    hydro_->add_settling();
    revise({.kind = "start", .cost = 10, .reads = {{DataId::densities}}}, hydro_->active(),
           [](Cell& cell) { return std::exchange(cell.hydro_work.overflowed, false); });
  }
  hydro_->forget_scratch();

  flow_.begin();
  revise({.kind = "start", .cost = 30}, rank_.tree.own_cells(), [&](Cell& cell) {
    sph::convert_energies(hydro, rank_.physics.initial_form.entropy, cell.particles.gas);
    if (rank_.physics.initial_form.limited_viscosity) sph::divide_out_balsara(hydro, cell.particles.gas);
    cell.headroom = Cell::usual_headroom;
    return false;
  });
}

void Stepper::estimate_accelerations() {
  const gravity::Accuracy accuracy(*rank_.physics.gravity, false);
  const std::vector<CellId> all = begin([](const Summary&) { return true; }, false, accuracy);
  gravity_->add(accuracy);
  smooth_.add(all);
  revise({.kind = "start", .cost = 30, .urgent = true, .reads = {{DataId::gravity}}}, rank_.tree.own_cells(),
         [](Cell& cell) {
           for (std::size_t i = 0; i < cell.particles.size(); ++i)
             cell.particles[i].gravity = cell.field[i].acceleration;
           cell.field = std::vector<AccelerationAndPotential>();
           return false;
         });
}

void Stepper::revise(const Dataflow::Stage& stage, std::span<const CellId> cells,
                     const std::function<bool(Cell&)>& change) {
  const Outcome outcome = finish(stage, cells, [&](CellId id) {
    const bool unsettled = change(rank_.cell(id));
    Report report{.summary = summarise(rank_, rank_.cell(id), rank_.now.before), .cell = id};
    report.summary.unsettled = unsettled;
    return report;
  });
  publish(rank_, outcome.changed, {});
}

std::vector<CellId> Stepper::begin(const RemoteTree::IsActive& is_active, bool with_hydro,
                                   const std::optional<gravity::Accuracy>& accuracy) {
  auto [active, peers] =
      remote_tree_.update(rank_, post_, is_active, [&](TopLeafId top_leaf, const fmm::Wanted& wanted) {
        RemoteTree::Near near;
        if (accuracy) near.opened = gravity_->find_near(top_leaf, *accuracy, wanted);
        if (with_hydro) near.reached = hydro_->find_near(top_leaf, wanted);
        return near;
      });
  std::vector<Halo*> halos;
  if (accuracy) halos.push_back(&gravity_->plan(active, peers, *accuracy));
  if (with_hydro) halos.push_back(&hydro_->plan(active, peers));
  Halo::swap_requests(rank_, post_, peers, halos);
  if (with_hydro) hydro_->drift();
  flow_.begin();
  return std::move(active);
}

StepTotals Stepper::step(const std::function<std::uint32_t()>& requests) {
  if (gravity_) gravity_->recall_sources();
  for (;;) {
    if (const std::optional<StepTotals> totals = attempt(requests)) return *totals;
    rank_.now.is_repeat = true;
  }
}

std::optional<StepTotals> Stepper::attempt(const std::function<std::uint32_t()>& requests) {
  std::optional<gravity::Accuracy> accuracy;
  if (gravity_) accuracy.emplace(*rank_.physics.gravity, true);
  const std::vector<CellId> active =
      begin([&](const Summary& node) { return node.lowest <= rank_.now.before.active; }, hydro_.has_value(),
            accuracy);
  if (gravity_) {
    const std::vector<tasks::TaskId> readers = gravity_->add(*accuracy);
    if (hydro_ && hydro_->has_wavefront()) gravity_->release_sources_after(readers);
  }
  smooth_.add(active);
  const bool overflowed = hydro_ && run_hydro();

  Calls calls = hydro_ ? hydro_->calls() : Calls();
  const std::vector<CellId> touched = calls.with_called(rank_.tree, active);
  Dataflow::Stage kick{.kind = "kick", .cost = 15, .visits_all = true, .urgent = true};
  if (!hydro_) kick.reads.push_back({DataId::gravity});
  auto [changed, totals] = finish(kick, touched, [&](CellId id) {
    const std::vector<CellId> callers = take_callers(rank_, id);
    return overflowed ? undo_step(rank_, id) : advance(rank_, id, callers);
  });
  calls.forget(rank_);
  if (overflowed) {
    if (gravity_) gravity_->expand(changed, rank_.now.before);
    const StepTotals all = publish(rank_, changed, totals);
    return all.ruined ? std::optional(all) : std::nullopt;
  }

  if (gravity_) gravity_->renew(changed);
  totals.load_stats = std::exchange(rank_.load_stats, {});
  if (rank_.now.tick > 0) worked_ += totals.load_stats.seconds;
  totals.load_stats.most_so_far = worked_;
  totals.requests = requests();
  return publish(rank_, changed, totals);
}

// The ranks' verdict travels while the force loop runs.
bool Stepper::run_hydro() {
  const auto overflowed_here = [&] {
    return std::ranges::any_of(hydro_->active(),
                               [&](CellId id) { return rank_.cell(id).hydro_work.overflowed; });
  };
  bool overflowed = false;
  flow_.vote(hydro_->add_density(), overflowed_here, overflowed);
  hydro_->add_forces();
  flow_.run(rank_.now.tier);
  // The subtrees are about to take their pages back, and cannot use those that the loops have freed.
  if (gravity_ && hydro_->has_wavefront()) numa::release_freed_memory();
  flow_.begin();
  return overflowed;
}

Stepper::Outcome Stepper::finish(const Dataflow::Stage& stage, std::span<const CellId> cells,
                                 const Reporter& reporter) {
  const auto number_of = [&](CellId id) { return rank_.tree.number(id); };
  if (reports_.size() < cells.size()) reports_.resize(cells.size());
  flow_.add(stage, cells, [&](CellId id, tasks::WorkerId) {
    reports_[std::ranges::lower_bound(cells, number_of(id), {}, number_of) - cells.begin()] = reporter(id);
  });
  flow_.run(rank_.now.tier);
  return file_reports({cells.begin(), cells.end()});
}

// Not in the stage's own tasks, beside which others may still read the summaries.
Stepper::Outcome Stepper::file_reports(std::vector<CellId> cells) {
  constexpr CellId unchanged = ~CellId{0};
  const std::vector by_worker = rank_.scheduler.tally<StepTotals>(
      {.kind = "plan", .cost = 100}, cells.size(), [&](std::size_t i, StepTotals& mine) {
        const std::optional<Report>& report = reports_[i];
        if (!report) {
          cells[i] = unchanged;
          return;
        }
        rank_.tree.set(report->cell, report->summary);
        StepTotals totals{.gas_updates = report->gas_updates, .updates = report->updates};
        if (const std::optional<Fault>& fault = rank_.cell(report->cell).fault) {
          totals.culprit = {fault->speed, rank_.tree.number(report->cell), report->cell, rank_.world.rank()};
          totals.ruined = !fault->curable;
        }
        mine += totals;
      });
  std::erase(cells, unchanged);
  Outcome outcome{.changed = std::move(cells), .totals = {}};
  for (const StepTotals& totals : by_worker) outcome.totals += totals;
  return outcome;
}

}  // namespace starling::engine
