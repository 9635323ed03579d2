#pragma once

#include <memory>

#include "base/particles.hpp"
#include "comm/world.hpp"
#include "engine/physics.hpp"
#include "io/output.hpp"
#include "tasks/scheduler.hpp"

namespace starling::engine {

/// The particles of all ranks, advanced step by step. Every member that is not const is collective.
class Simulation {
 public:
  /// `particles` is any share of the whole, with position, velocity, mass, id, type and energy set.
  /// As in SWIFT's initial conditions, velocities are peculiar and energies physical.
  Simulation(const Physics& physics, Particles particles, const comm::World& world,
             tasks::Scheduler& scheduler);
  ~Simulation();

  /// The first call is step 0, which computes the initial forces and moves nothing.
  io::StepRecord step();

  [[nodiscard]] bool finished() const;
  [[nodiscard]] double date() const;  ///< The time or, with cosmology, the scale factor.

  /// Whether `date` comes before the next step. An output at the time of a step is due after that step.
  [[nodiscard]] bool is_due(double date) const;

  /// The particles at a date that is due and not before date(). Looking does not change the run.
  [[nodiscard]] io::Frame frame(double date) const;

  /// Frees what the next step can work out again, ahead of a large output. It does not change the run either.
  void make_room() const;

  /// Where this rank's particles lie.
  [[nodiscard]] numa::Census pages() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace starling::engine
