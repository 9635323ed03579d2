#include "engine/simulation.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "engine/decomposition.hpp"
#include "engine/displacement.hpp"
#include "engine/frame.hpp"
#include "engine/stepper.hpp"
#include "numa/release.hpp"

namespace starling::engine {

namespace {

Rank starting_rank(Physics physics, const comm::World& world, tasks::Scheduler& scheduler) {
  // No angle bounds the error of expanding the truncated force.
  if (physics.has_mesh()) physics.gravity->geometric = false;
  const time::Timeline timeline(physics.time, physics.cosmology,
                                physics.hydro.value_or(HydroSettings{}).gamma);
  const time::Clock clock = timeline.clock(0, 0);
  return {.given = physics,
          .physics = physics.at(clock.scale_factor),
          .timeline = timeline,
          .world = world,
          .scheduler = scheduler,
          .now = {.time = timeline.time_at(0), .before = clock, .after = clock}};
}

Particles to_comoving(const Rank& rank, Particles particles) {
  if (!rank.physics.cosmology) return particles;
  const auto a = static_cast<float>(rank.now.before.scale_factor);
  for (std::size_t i = 0; i < particles.size(); ++i) particles[i].velocity = particles[i].velocity * a;
  if (rank.physics.hydro && !rank.physics.starts_from_entropy) {
    const float factor = std::pow(a, 3 * rank.physics.hydro->gamma - 3);
    for (GasParticle& gas : particles.gas) gas.energy *= factor;
  }
  return particles;
}

}  // namespace

class Simulation::State {
 public:
  State(const Physics& physics, Particles particles, const comm::World& world, tasks::Scheduler& scheduler)
      : rank_(starting_rank(physics, world, scheduler)),
        decomposition_(rank_, to_comoving(rank_, std::move(particles))),
        stepper_(rank_) {
    limit_unbounded_kernels();
  }

  io::StepRecord step() {
    const auto started = std::chrono::steady_clock::now();
    const double idle_before = rank_.scheduler.idle_seconds();
    io::StepRecord record{.step = steps_, .rebuilt = steps_ == 0};
    if (steps_ == 0) {
      stepper_.prepare();
    } else {
      record.dt = move_on();
    }
    if (rank_.now.ending_longest <= rank_.now.before.active) rank_.now.longest = choose_longest_bin(rank_);
    record.time = rank_.now.time;
    record.scale_factor = rank_.now.before.scale_factor;
    record.solved_mesh = rank_.solves_mesh();
    record.lowest_bin = rank_.atlas.whole().lowest;
    record.highest_bin = rank_.now.before.active;

    std::vector<CellId> active = rank_.atlas.active_cells(rank_.now.before.active);
    if (decomposition_.rebuild_pays(active)) {
      record.rebuilt = true;
      stepper_.forget_cells();
      record.repartitioned = decomposition_.rebuild();
      active = rank_.atlas.active_cells(rank_.now.before.active);
    }
    for (const Report& report : stepper_.step(active)) {
      record.gas_updates += report.gas_updates;
      if (rank_.physics.has_field()) record.gravity_updates += report.updates;
    }

    ++steps_;
    record.wall_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    record.idle_seconds = rank_.scheduler.idle_seconds() - idle_before;
    return record;
  }

  void make_room() {
    stepper_.forget_predictions();
    numa::release_freed_memory();
  }

  [[nodiscard]] const Rank& rank() const { return rank_; }
  [[nodiscard]] numa::Census pages() const { return decomposition_.pages(); }
  [[nodiscard]] time::Tick next_tick() const {
    return time::step_end(rank_.atlas.whole().lowest, rank_.now.tick);
  }

 private:
  /// In open space, a handful of particles never add up to the wanted number of neighbours. Counted by mass,
  /// neither may any number of light ones around a heavy one.
  void limit_unbounded_kernels() {
    std::optional<HydroSettings>& hydro = rank_.given.hydro;
    const Summary& whole = rank_.atlas.whole();
    if (!hydro || rank_.physics.domain.periodic) return;
    const float most_weight = hydro->kernel.central_weight() * static_cast<float>(whole.gas_count);
    if (!hydro->mass_weighted && most_weight > hydro->kernel.wanted_weight(hydro->eta)) return;
    const double extent = std::max(whole.box.at(0).longest_side(), norm(rank_.physics.domain.size));
    hydro->h_max = std::min(hydro->h_max, std::max(static_cast<float>(extent), hydro->h_min));
    rank_.physics = rank_.given.at(rank_.now.before.scale_factor);
  }

  /// Returns the time since the last step.
  double move_on() {
    const time::Tick last = rank_.now.tick;
    const time::Tick tick = next_tick();
    const time::Interval interval = rank_.timeline.interval(last, tick);
    rank_.now = {
        .tick = tick,
        .time = rank_.physics.cosmology ? rank_.now.time + interval.time : rank_.timeline.time_at(tick),
        .since_rebuild = rank_.now.since_rebuild + interval.drift,
        .longest = rank_.now.longest,
        .ending_longest = rank_.now.longest,
        .before = rank_.timeline.clock(last, tick),
        .after = rank_.timeline.clock(tick, tick)};
    rank_.physics = rank_.given.at(rank_.now.before.scale_factor);
    return interval.time;
  }

  Rank rank_;
  Decomposition decomposition_;
  Stepper stepper_;
  std::int64_t steps_ = 0;
};

Simulation::Simulation(const Physics& physics, Particles particles, const comm::World& world,
                       tasks::Scheduler& scheduler)
    : state_(std::make_unique<State>(physics, std::move(particles), world, scheduler)) {}

Simulation::~Simulation() = default;

io::StepRecord Simulation::step() { return state_->step(); }

void Simulation::make_room() const { state_->make_room(); }

numa::Census Simulation::pages() const { return state_->pages(); }

bool Simulation::finished() const { return state_->rank().now.tick == time::last_tick; }

double Simulation::date() const { return state_->rank().timeline.date_at(state_->rank().now.tick); }

bool Simulation::is_due(double date) const {
  const time::Tick tick = state_->rank().timeline.tick_at(date);
  return finished() ? tick <= time::last_tick : tick < state_->next_tick();
}

io::Frame Simulation::frame(double date) const { return make_frame(state_->rank(), date); }

}  // namespace starling::engine
