#pragma once

#include "run/setup/setup.hpp"

namespace starling::app {

/// Turns the densest gas particle of each heavy group into a black hole, unless the group has one.
class Seeding {
 public:
  /// The set-up must have a rule for it.
  Seeding(const Setup& setup, const std::function<bool(double date)>& is_past);

  /// After a step. Returns whether it has looked for groups. Collective.
  bool seed_if_due(engine::Simulation& simulation, const comm::World& world, tasks::Scheduler& scheduler);

 private:
  const Setup& setup_;
  io::OutputTimes times_;
};

}  // namespace starling::app
