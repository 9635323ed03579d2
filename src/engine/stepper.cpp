#include "engine/stepper.hpp"

#include <algorithm>
#include <utility>

#include "engine/advance.hpp"
#include "numa/release.hpp"
#include "sph/evolve.hpp"

namespace starling::engine {
Stepper::Stepper(Rank& rank) : rank_(rank), flow_(rank), post_(rank.world), smooth_(rank, flow_) {
  if (rank.physics.hydro) hydro_.emplace(rank, flow_);
  if (rank.physics.gravity) gravity_.emplace(rank, flow_);
}

void Stepper::adopt_cells() {
  charts_ = Charts(rank_);
  if (rank_.logbook) rank_.logbook->note_new_cells();
  if (gravity_) gravity_->plant();
  publish(rank_, rank_.atlas.own_cells(), {});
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
  for (const CellId id : rank_.atlas.own_cells()) rank_.cell(id).work = {};  // No step will be like this.
}

void Stepper::settle_smoothing_lengths() {
  const HydroSettings& hydro = *rank_.physics.hydro;
  const auto fallback = static_cast<float>(1e-3 * rank_.physics.domain.size.x);
  flow_.begin();
  revise({.kind = "start", .cost = 100}, rank_.atlas.own_cells(), [&](Cell& cell) {
    sph::prepare(hydro, cell.particles.gas, fallback);
    cell.headroom = 2;
    return !cell.particles.gas.empty();
  });

  while (rank_.atlas.whole().unsettled) {
    begin(&Summary::unsettled, true, std::nullopt);
    hydro_->add_settling();
    revise({.kind = "start", .cost = 10, .reads = {{Field::densities}}}, hydro_->active(),
           [](Cell& cell) { return std::exchange(cell.pass.overflowed, false); });
  }
  hydro_->forget_scratch();

  flow_.begin();
  revise({.kind = "start", .cost = 30}, rank_.atlas.own_cells(), [&](Cell& cell) {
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
  revise({.kind = "start", .cost = 30, .urgent = true, .reads = {{Field::gravity}}}, rank_.atlas.own_cells(),
         [](Cell& cell) {
           for (std::size_t i = 0; i < cell.particles.size(); ++i)
             cell.particles[i].gravity = cell.field[i].acceleration;
           cell.field = std::vector<gravity::Field>();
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

std::vector<CellId> Stepper::begin(const Charts::IsActive& is_active, bool with_hydro,
                                   const std::optional<gravity::Accuracy>& accuracy) {
  auto [active, peers] =
      charts_.update(rank_, post_, is_active, [&](BlockId block, const fmm::Wanted& wanted) {
        Charts::Near near;
        if (accuracy) near.opened = gravity_->find_near(block, *accuracy, wanted);
        if (with_hydro) near.reached = hydro_->find_near(block, wanted);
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

News Stepper::step(const std::function<std::uint32_t()>& requests) {
  if (gravity_) gravity_->recall_sources();
  for (;;) {
    if (const std::optional<News> news = attempt(requests)) return *news;
    rank_.now.is_repeat = true;
  }
}

std::optional<News> Stepper::attempt(const std::function<std::uint32_t()>& requests) {
  std::optional<gravity::Accuracy> accuracy;
  if (gravity_) accuracy.emplace(*rank_.physics.gravity, true);
  const std::vector<CellId> active =
      begin([&](const Summary& node) { return node.lowest <= rank_.now.before.active; }, hydro_.has_value(),
            accuracy);
  if (gravity_) {
    const std::vector<tasks::TaskId> readers = gravity_->add(*accuracy);
    if (hydro_ && hydro_->is_sweeping()) gravity_->release_sources_after(readers);
  }
  smooth_.add(active);
  const bool overflowed = hydro_ && run_hydro();

  Calls calls = hydro_ ? hydro_->calls() : Calls();
  const std::vector<CellId> touched = calls.with_called(rank_.atlas, active);
  Dataflow::Stage kick{.kind = "kick", .cost = 15, .visits_all = true, .urgent = true};
  if (!hydro_) kick.reads.push_back({Field::gravity});
  auto [changed, news] = finish(kick, touched, [&](CellId id) {
    const std::vector<CellId> callers = take_callers(rank_, id);
    return overflowed ? retreat(rank_, id) : advance(rank_, id, callers);
  });
  calls.forget(rank_);
  if (overflowed) {
    if (gravity_) gravity_->expand(changed, rank_.now.before);
    const News all = publish(rank_, changed, news);
    return all.ruined ? std::optional(all) : std::nullopt;
  }

  if (gravity_) gravity_->renew(changed);
  news.effort = std::exchange(rank_.effort, {});
  if (rank_.now.tick > 0) worked_ += news.effort.seconds;
  news.effort.most_so_far = worked_;
  news.requests = requests();
  return publish(rank_, changed, news);
}

// The ranks' verdict travels while the force loop runs.
bool Stepper::run_hydro() {
  const auto overflowed_here = [&] {
    return std::ranges::any_of(hydro_->active(), [&](CellId id) { return rank_.cell(id).pass.overflowed; });
  };
  bool overflowed = false;
  flow_.vote(hydro_->add_density(), overflowed_here, overflowed);
  hydro_->add_forces();
  flow_.run(rank_.now.tier);
  // The subtrees are about to take their pages back, and cannot use those that the loops have freed.
  if (gravity_ && hydro_->is_sweeping()) numa::release_freed_memory();
  flow_.begin();
  return overflowed;
}

Stepper::Outcome Stepper::finish(const Dataflow::Stage& stage, std::span<const CellId> cells,
                                 const Reporter& reporter) {
  const auto number_of = [&](CellId id) { return rank_.atlas.number(id); };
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
  const std::vector by_worker = rank_.scheduler.tally<News>(
      {.kind = "plan", .cost = 100}, cells.size(), [&](std::size_t i, News& mine) {
        const std::optional<Report>& report = reports_[i];
        if (!report) {
          cells[i] = unchanged;
          return;
        }
        rank_.atlas.set(report->cell, report->summary);
        News news{.gas_updates = report->gas_updates, .updates = report->updates};
        if (const std::optional<Fault>& fault = rank_.cell(report->cell).fault) {
          news.culprit = {fault->speed, rank_.atlas.number(report->cell), report->cell, rank_.world.rank()};
          news.ruined = !fault->curable;
        }
        mine += news;
      });
  std::erase(cells, unchanged);
  Outcome outcome{.changed = std::move(cells), .news = {}};
  for (const News& news : by_worker) outcome.news += news;
  return outcome;
}

}  // namespace starling::engine
