#pragma once

#include <vector>

#include "params/units.hpp"
#include "step/simulation.hpp"

namespace starling::app {

/// What a trace holds beside the scheduler's spans: the steps, and this rank's cells after each partition.
class Trace {
 public:
  explicit Trace(const Units& units) : length_unit_(units.length) {}

  /// Call it as a step ends.
  void mark(const engine::Simulation& simulation, const io::StepRecord& record);

  /// Collective: writes trace_RANK.json.
  void write(const tasks::Scheduler& scheduler, const comm::World& world) const;

 private:
  double length_unit_;
  std::vector<tasks::Mark> marks_;
  std::size_t bytes_ = 0;
};

}  // namespace starling::app
