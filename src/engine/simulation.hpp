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
  /// `particles` is any share of the whole, with position, velocity, mass, id and energy set.
  Simulation(const Physics& physics, Particles particles, const comm::World& world,
             tasks::Scheduler& scheduler);
  ~Simulation();

  /// The first call is step 0, which computes the initial forces and moves nothing.
  io::StepRecord step();

  [[nodiscard]] bool finished() const;
  [[nodiscard]] double time() const;

  /// Whether `when` comes before the next step. An output at the time of a step is due after that step.
  [[nodiscard]] bool is_due(double when) const;

  /// The particles at a time that is due and not before time(). Looking does not change the run.
  [[nodiscard]] io::Frame frame(double when) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace starling::engine
