#include "step/simulation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "comm/watchdog.hpp"
#include "domain/rebuild/decomposition.hpp"
#include "step/displacement.hpp"
#include "step/snapshot_view.hpp"
#include "step/start.hpp"
#include "step/stepper.hpp"

namespace starling::engine {
namespace {

ParticleCounts count_all(const Particles& particles, const comm::World& world) {
  std::array<std::uint64_t, 2> counts{particles.gas().size(), particles.size() - particles.gas().size()};
  world.sum(counts);
  return {counts[0], counts[1]};
}

ParticleCounts count_all(io::CheckpointReader& file, const comm::World& world) {
  ParticleCounts counts;
  world.together([&] {
    counts = {file.rows_if_any("Gas/Masses"),
              file.rows_if_any("Collisionless/Masses") + file.rows_if_any("Stellar/Masses")};
  });
  return counts;
}

}  // namespace

struct Simulation::State {
  State(const PhysicsSettings& physics, Particles particles, const Host& host)
      : source_terms(host.source_terms),
        observer(host.observer != nullptr ? *host.observer : nobody),
        runtime(make_runtime(host.world, host.scheduler, host.parallel, observer,
                             count_all(particles, host.world))),
        now(first_context(physics, particles, host.world)),
        decomposition(runtime, domain, now, host.parallel.cut, to_comoving(now, std::move(particles))),
        stepper(runtime, domain, now, observer) {
    adopt_first_cells();
    limit_kernels(largest_useful_h(now, domain.tree.whole()));
  }

  State(const PhysicsSettings& physics, const DateRange& timeline, const SavedState& saved,
        io::CheckpointReader& file, const Host& host)
      : source_terms(host.source_terms),
        observer(host.observer != nullptr ? *host.observer : nobody),
        runtime(
            make_runtime(host.world, host.scheduler, host.parallel, observer, count_all(file, host.world))),
        now(resumed_context(physics, timeline, saved)),
        decomposition(runtime, domain, now, host.parallel.cut, saved, file),
        stepper(runtime, domain, now, observer) {
    limit_kernels(saved.h_limit);
    stepper.resume(saved);
    adopt_first_cells();
  }

  void adopt_first_cells() {
    runtime.memory.tune_allocator();
    observer.begin_run(runtime, domain, now);
    stepper.adopt_cells();
    stepper.prepare_modules();
  }

  void limit_kernels(float limit) {
    h_limit = limit;
    if (auto& hydro = now.given.hydro) hydro->h_max = std::min<double>(hydro->h_max, limit);
    now.physics = now.given.at(now.before.scale_factor);
  }

  [[nodiscard]] time::Tick next_tick() const { return time::step_end(domain.tree.whole().lowest, now.tick); }
  [[nodiscard]] double waited_seconds() const {
    return runtime.scheduler.idle_seconds() + comm::Waiting::seconds();
  }

  /// Sets the clocks for the next step, and notes its time in the record.
  void advance_clocks(io::StepRecord& record) {
    if (std::exchange(is_unprepared, false)) {
      stepper.prepare();
    } else if (now.tick == time::last_tick) {
      start_next_timeline(record);
    } else {
      const time::Tick last = std::exchange(now.tick, next_tick());
      const time::Interval interval = now.timeline.interval(last, now.tick);
      now.time = now.physics.cosmology ? now.time + interval.time : now.timeline.time_at(now.tick);
      now.since_rebuild += interval.drift;
      now.ending_longest = now.longest;
      now.before = now.timeline.clock(last, now.tick, domain.tree.whole().lowest);
      now.after = now.timeline.clock(now.tick, now.tick);
      now.physics = now.given.at(now.before.scale_factor);
      record.dt = interval.time * now.given.units.time;
    }
    const Summary& whole = domain.tree.whole();
    if (now.ending_longest <= now.before.active) now.longest = choose_longest_bin(runtime, domain, now);
    now.ample = now.timeline.ample_for(now.longest, now.before);
    now.tier = tier_of(whole.due.updates, whole.count);
    record.time = now.time * now.given.units.time;
    record.scale_factor = now.before.scale_factor;
    record.solved_mesh = now.solves_mesh();
    record.lowest_bin = whole.lowest;
    record.highest_bin = now.before.active;
  }

  /// For a run whose end has been put off. All particles end a step where the timeline does, so the next
  /// begins as the first did: with a step of no length, in which they choose their bins.
  void start_next_timeline(io::StepRecord& record) {
    now.timeline = timeline_over({now.timeline.dates().end, now.given.time.end}, now.given);
    now.longest = now.ending_longest = 0;
    now.stand_at({});
    for (const CellId id : domain.tree.own_cells()) {
      Particles& particles = domain.cell(id).particles;
      for (std::size_t i = 0; i < particles.size(); ++i) particles[i].bin = 0;
    }
    stepper.resume({});
    remake_cells(true, record);
  }

  void keep_cells_fit(io::StepRecord& record) {
    const bool is_full = domain.tree.whole().highest <= now.before.active;
    if (now.tick > 0 && !std::exchange(has_foreseen, true)) foresee_work(runtime, domain);
    // The first cells were made before any particle had a step.
    const bool is_second_step = now.tick > 0 && now.before.last == 0;
    const bool rebuilds =
        decomposition.rebuild_pays() ||
        (is_second_step && (!now.physics.plan->splittings.empty() || decomposition.has_short_step_cell()));
    if (rebuilds || decomposition.rebalance_pays()) remake_cells(rebuilds, record);
    if (!is_full) return;
    for (const CellId id : domain.tree.own_cells()) {
      for (float& seconds : domain.cell(id).work) seconds /= 2;
    }
  }

  /// Sorts the particles into new cells if it `rebuilds`, and otherwise only moves cells between ranks.
  void remake_cells(bool rebuilds, io::StepRecord& record) {
    stepper.forget_gas();
    record.rebuilt = record.rebuilt || rebuilds;
    record.repartitioned = rebuilds ? decomposition.rebuild() : decomposition.rebalance();
    stepper.adopt_cells();
  }

  /// The message of the worst fault, on all ranks. It is thrown unless all faults are curable.
  [[nodiscard]] std::optional<std::string> share_fault(const StepTotals& totals) const {
    if (!totals.culprit) return std::nullopt;
    std::vector<char> text;
    if (totals.culprit->owner == runtime.world.rank())
      std::ranges::copy(stepper.fault_of(totals.culprit->cell).message, std::back_inserter(text));
    runtime.world.broadcast(text, totals.culprit->owner);
    std::string message(text.begin(), text.end());
    if (!totals.ruined) return message;
    const bool is_bad_input = now.step == 0 && std::isinf(totals.culprit->speed);
    throw comm::SharedError(message, is_bad_input ? 2 : 1);
  }

  const SourceTerms* source_terms;
  Observer nobody;
  Observer& observer;
  Runtime runtime;
  Domain domain;
  StepContext now;  ///< Between steps, `now.step` is the number of the next.
  Decomposition decomposition;
  Stepper stepper;
  bool is_unprepared = false, has_foreseen = false;
  float h_limit = 0;
  std::optional<std::string> collapse;
};

Simulation::Simulation(PhysicsSettings physics, Start start, const Host& host) {
  physics.time.begin = start.date;
  physics.initial_form = start.form;
  state_ = std::make_unique<State>(physics.in(start.units), std::move(start.particles), host);
  state_->now.step = start.step;
  state_->is_unprepared = true;
}

Simulation::Simulation(const PhysicsSettings& physics, const DateRange& timeline,
                       io::CheckpointReader& checkpoint, const Host& host)
    : state_(std::make_unique<State>(physics, timeline, SavedState::read(checkpoint, host.world), checkpoint,
                                     host)) {}

Simulation::~Simulation() = default;

Simulation::Step Simulation::step(const Requests& requests) {
  State& state = *state_;
  StepContext& now = state.now;
  const double started = wall_seconds(), waited = state.waited_seconds();
  state.observer.begin_step();
  io::StepRecord record{.step = now.step, .rebuilt = state.is_unprepared};
  state.advance_clocks(record);
  state.keep_cells_fit(record);
  if (state.source_terms != nullptr && state.source_terms->size() > 0)
    state.stepper.take_rates(*state.source_terms);

  const StepTotals totals = state.stepper.step([&] { return requests(now.step); });
  state.collapse = state.share_fault(totals);
  state.decomposition.count_loss(totals.load_stats);
  record.gas_updates = totals.gas_updates;
  if (now.physics.has_field()) record.gravity_updates = totals.updates;
  const WorkingUnits& units = now.given.units;
  const auto& [formed, rate, expected, stars, holes] = totals.galaxies;
  record.galaxies = {formed.value() * units.mass, rate.value() * units.mass / units.time,
                     expected.value() * units.mass, stars, holes};
  record.star_formation_rate = state.domain.tree.whole().star_formation_rate * units.mass / units.time;
  ++now.step;
  record.wall_seconds = wall_seconds() - started;
  record.idle_seconds = state.waited_seconds() - waited;
  state.observer.end_step(record);
  return {record, totals.requests, totals.load_stats, now.tier};
}

const std::optional<std::string>& Simulation::collapse() const { return state_->collapse; }

void Simulation::save(io::CheckpointWriter& checkpoint) const {
  const StepContext& now = state_->now;
  SavedState saved;
  saved.units = now.given.units;
  if (now.given.hydro) saved.most_correction = now.given.hydro->most_correction;
  saved.widest_softening = now.given.widest_softening;
  saved.steps = now.step;
  saved.present = now.stamp();
  saved.time = now.time;
  saved.longest = now.longest;
  saved.h_limit = state_->h_limit;
  state_->decomposition.save(saved);
  state_->stepper.save(saved);
  saved.write(checkpoint);
  write_cells(state_->runtime, state_->domain, now, checkpoint);
}

void Simulation::seed(std::span<const std::uint64_t> ids) { state_->stepper.seed(ids); }

void Simulation::make_room() const {
  if (!state_->runtime.memory.is_lean()) return;
  state_->stepper.forget_predictions();
  state_->runtime.memory.release();
}

numa::Census Simulation::pages() const { return state_->decomposition.pages(); }

HeldKernels Simulation::held_kernels() const {
  const std::optional<HydroSettings>& hydro = state_->now.physics.hydro;
  if (!hydro) return {};
  constexpr double slack = 1.001;
  std::array<std::uint64_t, 2> counts{};
  for (const CellId id : state_->domain.tree.own_cells()) {
    for (const GasParticle& gas : state_->domain.cell(id).particles.gas()) {
      counts[0] += gas.h <= hydro->h_min * slack ? 1 : 0;
      counts[1] += gas.h >= hydro->h_max / slack ? 1 : 0;
    }
  }
  state_->runtime.world.sum(counts);
  const double unit = state_->now.given.units.length;
  return {counts[0], counts[1], unit * hydro->h_min, unit * hydro->h_max, hydro->h_max == state_->h_limit};
}

Start Simulation::start_at(double date) const {
  const StepContext& now = state_->now;
  return {particles_at(state_->domain, now, date), now.given.units, {}, date, now.step};
}

std::vector<space::Box> Simulation::own_cells() const {
  const double unit = state_->now.given.units.length;
  std::vector<space::Box> boxes;
  for (const CellId id : state_->domain.tree.own_cells()) {
    const auto [low, high] = state_->domain.tree[id].box.at(state_->now.since_rebuild);
    boxes.push_back({low * unit, high * unit});
  }
  return boxes;
}

DateRange Simulation::timeline() const {
  const auto [begin, end] = state_->now.timeline.dates();
  const double unit = state_->now.given.date_unit();
  return {begin * unit, end * unit};
}

bool Simulation::finished() const {
  const StepContext& now = state_->now;
  return now.tick == time::last_tick && now.timeline.dates().end == now.given.time.end;
}

double Simulation::date() const { return state_->now.date(); }

bool Simulation::is_due(double date) const {
  const time::Tick tick = state_->now.tick_at(date);
  return state_->now.tick == time::last_tick ? tick <= time::last_tick : tick < state_->next_tick();
}

io::SnapshotView Simulation::snapshot_view(double date) const {
  return make_snapshot_view(state_->domain, state_->now, date);
}

}  // namespace starling::engine
