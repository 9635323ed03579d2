#include "step/stepper.hpp"

#include <algorithm>
#include <utility>

namespace starling::engine {

StepTotals Stepper::step(const std::function<std::uint32_t()>& requests) {
  Scope scope{[&](const Summary& node) { return node.lowest <= now_.before.active; }, hydro_.has_value(), {}};
  prepare_modules();
  if (gravity_) {
    scope.gravity.emplace(*now_.physics.gravity, true);
    gravity_->begin_step();
  }
  for (;; scope.is_repeat = true) {
    const std::vector<CellId> active = plan(scope);
    predict(scope);
    if (compute_forces(scope, active)) {
      Outcome outcome = apply_sources_and_edits(active);
      return publish_step(std::move(outcome), requests());
    }
    if (const StepTotals totals = undo_step(active); totals.ruined) return totals;
  }
}

std::vector<CellId> Stepper::plan(const Scope& scope) {
  if (scope.gravity) nesting_.choose();
  auto [active, peers] = remote_tree_.update(
      runtime_, domain_, now_, post_, scope.is_active, [&](TopLeafId top_leaf, const fmm::Wanted& wanted) {
        RemoteTree::Near near;
        if (scope.gravity) near.opened = gravity_->find_near(top_leaf, *scope.gravity, wanted);
        if (scope.with_hydro) near.reached = hydro_->find_near(top_leaf, wanted);
        return near;
      });
  std::vector<Halo*> halos;
  if (scope.gravity) halos.push_back(&gravity_->plan(active, peers, *scope.gravity));
  if (scope.with_hydro) halos.push_back(&hydro_->plan(active, peers, scope.is_repeat));
  Halo::swap_requests(runtime_, post_, peers, halos);
  return std::move(active);
}

// Gravity's sources drift while they are read.
void Stepper::predict(const Scope& scope) {
  if (scope.with_hydro) hydro_->drift();
}

void Stepper::add_gravity(const Scope& scope, std::span<const CellId> active) {
  flow_.begin();
  if (gravity_) {
    const std::vector<tasks::TaskId> readers = gravity_->add(*scope.gravity);
    if (now_.solves_mesh() && runtime_.memory.is_large()) {
      // The mesh then takes the memory of the sources, which this step outdates.
      flow_.run(now_.tier);
      gravity_->forget_sources();
      flow_.begin();
    } else if (scope.with_hydro && hydro_->has_wavefront()) {
      gravity_->release_sources_after(readers);
    }
  }
  smooth_.add(active);
}

bool Stepper::compute_forces(const Scope& scope, std::span<const CellId> active) {
  add_gravity(scope, active);
  if (!hydro_) return true;

  // The ranks' vote travels while the force loop runs.
  bool overflowed = false;
  flow_.vote(hydro_->add_density(), [&] { return hydro_->has_overflowed(); }, overflowed);
  hydro_->add_forces();
  flow_.run(now_.tier);
  flow_.begin();
  return !overflowed;
}

StepTotals Stepper::undo_step(std::span<const CellId> active) {
  const auto [changed, totals] = finish_cells(
      active, {}, [&](CellId id, std::span<const sph::WakeUp>) { return integrator_.undo_step(id); });
  if (gravity_) gravity_->expand(changed, now_.before);
  return publish(changed, totals);
}

Stepper::Outcome Stepper::apply_sources_and_edits(std::span<const CellId> active) {
  const std::vector<CellId> addressed =
      modules_ ? modules_->scatter(hydro_->halo(), active) : std::vector<CellId>();
  const bool has_stellar = stellar_ && domain_.tree.whole().lowest_stellar <= now_.before.active;
  Outcome outcome = finish_cells(active, addressed, [&](CellId id, std::span<const sph::WakeUp> wake_ups) {
    const auto wake = [&] { return integrator_.wake_up(id, wake_ups); };
    integrator_.kick(id);
    GalaxyCounts<double> counts;
    std::optional<Report> report =
        integrator_.report(id, modules_ ? modules_->act_on(id, wake, counts) : wake());
    if (report) report->galaxies = counts;
    return report;
  });
  if (modules_) modules_->clear();
  if (has_stellar) let_stars_act(active, outcome);
  return outcome;
}

void Stepper::let_stars_act(std::span<const CellId> active, Outcome& outcome) {
  const std::vector<CellId> touched = stellar_->act(modules_->moment(), active, outcome.totals.galaxies);
  flow_.begin();
  const Outcome more =
      run_last_stage({.kind = "feedback", .cost = 15, .visits_all = true}, touched, [&](CellId id) {
        stellar_->finish(id);
        return integrator_.report(id, true);
      });
  outcome.totals += more.totals;
  outcome.changed = domain_.tree.united(outcome.changed, more.changed);
}

void Stepper::prepare_modules() {
  if (modules_) modules_->prepare();
}

void Stepper::seed(std::span<const std::uint64_t> ids) {
  flow_.begin();
  Outcome outcome =
      run_last_stage({.kind = "kick", .cost = 15, .visits_all = true}, domain_.tree.own_cells(),
                     [&](CellId id) { return integrator_.report(id, modules_->seed(id, ids)); });
  if (gravity_) gravity_->expand(outcome.changed, now_.after);
  publish(outcome.changed);
}

StepTotals Stepper::publish_step(Outcome outcome, std::uint32_t requests) {
  auto& [changed, totals] = outcome;
  if (gravity_) gravity_->renew(changed);
  totals.load_stats = std::exchange(runtime_.load_stats, {});
  if (now_.tick > 0) worked_ += totals.load_stats.seconds;
  totals.load_stats.most_so_far = worked_;
  totals.requests = requests;
  return publish(changed, totals);
}

Stepper::Outcome Stepper::finish_cells(std::span<const CellId> active, std::span<const CellId> addressed,
                                       const Finisher& finish) {
  Stage kick{.kind = "kick", .cost = 15, .visits_all = true, .urgent = true};
  if (!hydro_) kick.reads.push_back({DataId::gravity});
  if (!hydro_ || !now_.physics.hydro->limiter)
    return run_last_stage(kick, addressed.empty() ? active : addressed,
                          [&](CellId id) { return finish(id, {}); });

  Inbox<sph::WakeUp>& inbox = hydro_->wake_ups();
  std::vector<CellId> touched = inbox.deliver(hydro_->halo(), active, now_.before.active);
  if (addressed.size() > active.size()) touched = domain_.tree.united(touched, addressed);
  Outcome outcome = run_last_stage(kick, touched, [&](CellId id) { return finish(id, inbox.take(id)); });
  inbox.clear();
  return outcome;
}

Stepper::Outcome Stepper::run_last_stage(const Stage& stage, std::span<const CellId> cells,
                                         const Reporter& reporter) {
  const auto number_of = [&](CellId id) { return domain_.tree.number(id); };
  if (reports_.size() < cells.size()) reports_.resize(cells.size());
  flow_.add(stage, cells, [&](CellId id, tasks::WorkerId) {
    reports_[std::ranges::lower_bound(cells, number_of(id), {}, number_of) - cells.begin()] = reporter(id);
  });
  flow_.run(now_.tier);
  return file_reports({cells.begin(), cells.end()});
}

// Not in the stage's own tasks, beside which others may still read the summaries.
Stepper::Outcome Stepper::file_reports(std::vector<CellId> cells) {
  constexpr CellId unchanged = ~CellId{0};
  const std::vector by_worker = runtime_.scheduler.tally<StepTotals>(
      {.kind = "plan", .cost = 100}, cells.size(), [&](std::size_t i, StepTotals& mine) {
        const std::optional<Report>& report = reports_[i];
        if (!report) {
          cells[i] = unchanged;
          return;
        }
        domain_.tree.set(report->cell, report->summary);
        StepTotals totals{.gas_updates = report->gas_updates, .updates = report->updates};
        if (modules_) totals.galaxies += report->galaxies;
        if (const std::optional<Fault>& fault = data_.kicks[report->cell].fault) {
          totals.culprit = {fault->speed, domain_.tree.number(report->cell), report->cell,
                            runtime_.world.rank()};
          totals.ruined = !fault->curable;
        }
        mine += totals;
      });
  std::erase(cells, unchanged);
  Outcome outcome{.changed = std::move(cells), .totals = {}};
  for (const StepTotals& totals : by_worker) outcome.totals += totals;
  return outcome;
}

StepTotals Stepper::publish(std::span<const CellId> changed, const StepTotals& own) {
  flow_.observer().note_publication();
  return engine::publish(runtime_, domain_, now_, changed, own);
}

Stepper::Stepper(const Runtime& runtime, Domain& domain, const StepContext& now, Observer& observer)
    : runtime_(runtime),
      domain_(domain),
      now_(now),
      flow_(runtime, domain, observer),
      post_(runtime.world),
      integrator_(domain, now, data_),
      nesting_(runtime, domain, now),
      smooth_(runtime, domain, now, nesting_, flow_, data_.kicks) {
  if (now.physics.hydro) hydro_.emplace(runtime, domain, now, flow_, data_.hydro, integrator_);
  if (hydro_ && now.physics.plan->may_edit()) modules_.emplace(runtime, domain, now, flow_);
  if (!now.physics.plan->stellar_loops.empty()) stellar_.emplace(runtime, domain, now);
  if (now.physics.gravity) gravity_.emplace(runtime, domain, now, nesting_, flow_, data_.kicks);
}

void Stepper::adopt_cells() {
  remote_tree_ = RemoteTree(runtime_, domain_);
  data_.kicks.fit(domain_.tree);
  flow_.observer().note_new_cells();
  if (gravity_) gravity_->plant();
  publish(domain_.tree.own_cells());
}

void Stepper::save(SavedState& saved) const {
  if (gravity_) gravity_->save(saved);
}

void Stepper::resume(const SavedState& saved) {
  if (gravity_) gravity_->resume(saved);
}

// The small remains of a cell's work would split the freed memory into useless gaps.
void Stepper::forget_gas() {
  runtime_.scheduler.for_each({.kind = "rebuild", .cost = 500}, data_.hydro.size(),
                              [&](std::size_t id, tasks::WorkerId) { data_.hydro.forget(id); });
}

void Stepper::forget_predictions() {
  if (gravity_) gravity_->forget_sources();
  forget_gas();
}

}  // namespace starling::engine
