#include "engine/simulation.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "engine/decomposition.hpp"
#include "engine/frame.hpp"
#include "engine/stepper.hpp"
#include "sph/kernel.hpp"

namespace starling::engine {

class Simulation::State {
 public:
  State(const Physics& physics, Particles particles, const comm::World& world, tasks::Scheduler& scheduler)
      : rank_{physics, time::Timeline(physics.time), world, scheduler, first_moment(physics)},
        decomposition_(rank_, std::move(particles)),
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
    record.time = rank_.timeline.time_at(rank_.now.tick);
    record.lowest_bin = rank_.atlas.whole().lowest;
    record.highest_bin = rank_.now.before.active;

    std::vector<CellId> active = rank_.atlas.active_cells(rank_.now.before.active);
    if (decomposition_.rebuild_pays(active)) {
      record.rebuilt = true;
      record.repartitioned = decomposition_.rebuild();
      stepper_.forget_cells();
      active = rank_.atlas.active_cells(rank_.now.before.active);
    }
    for (const Report& report : stepper_.step(active)) {
      record.gas_updates += report.gas_updates;
      if (rank_.physics.gravity) record.gravity_updates += report.updates;
    }

    ++steps_;
    record.wall_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
    record.idle_seconds = rank_.scheduler.idle_seconds() - idle_before;
    return record;
  }

  [[nodiscard]] const Rank& rank() const { return rank_; }
  [[nodiscard]] time::Tick next_tick() const { return time::step_end(rank_.atlas.whole().lowest, rank_.now.tick); }

 private:
  static Moment first_moment(const Physics& physics) {
    const time::Clock clock = time::Timeline(physics.time).clock(0, 0);
    return {.before = clock, .after = clock};
  }

  /// A handful of particles in open space never add up to the wanted number of neighbours.
  void limit_unbounded_kernels() {
    std::optional<HydroSettings>& hydro = rank_.physics.hydro;
    const Summary& whole = rank_.atlas.whole();
    if (!hydro || rank_.physics.domain.periodic) return;
    if (sph::central_weight * static_cast<float>(whole.gas_count) > sph::wanted_weight(hydro->eta)) return;
    const double extent = std::max(whole.box.at(0).longest_side(), norm(rank_.physics.domain.size));
    hydro->h_max = std::min(hydro->h_max, std::max(static_cast<float>(extent), hydro->h_min));
  }

  /// Returns the time since the last step.
  double move_on() {
    const time::Tick last = rank_.now.tick;
    const time::Tick tick = next_tick();
    const double dt = rank_.timeline.duration(tick - last);
    rank_.now = {.tick = tick,
                 .since_rebuild = rank_.now.since_rebuild + dt,
                 .before = rank_.timeline.clock(last, tick),
                 .after = rank_.timeline.clock(tick, tick)};
    return dt;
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

bool Simulation::finished() const { return state_->rank().now.tick == time::last_tick; }

double Simulation::time() const { return state_->rank().timeline.time_at(state_->rank().now.tick); }

bool Simulation::is_due(double when) const {
  const time::Tick tick = state_->rank().timeline.tick_at(when);
  return finished() ? tick <= time::last_tick : tick < state_->next_tick();
}

io::Frame Simulation::frame(double when) const { return make_frame(state_->rank(), when); }

}  // namespace starling::engine
