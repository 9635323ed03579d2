#pragma once

#include <cmath>
#include <optional>
#include <string>

#include "comm/world.hpp"
#include "io/run_info.hpp"
#include "io/statistics.hpp"
#include "step/simulation.hpp"

namespace starling::app {

/// Sums over all particles.
struct Conserved {
  double kinetic = 0, thermal = 0, potential = 0;
  Vec3d momentum;

  [[nodiscard]] double energy() const { return kinetic + thermal + potential; }

  /// What a change of energy is measured against. The energy itself may be near zero.
  [[nodiscard]] double energy_scale() const { return kinetic + thermal + std::abs(potential); }
};

/// Follows the energy and momentum of a run without cosmology. The members that are not const are collective.
class Conservation {
 public:
  /// A resumed run brings its sums `at_start`.
  Conservation(const io::RunInfo& run, const engine::Simulation& simulation, const comm::World& world,
               tasks::Scheduler& scheduler, const std::optional<Conserved>& at_start)
      : run_(run), simulation_(simulation), world_(world), scheduler_(scheduler), at_start_(at_start) {}

  /// After each step. A run that diverges takes ever shorter steps, so this looks at the energy whenever
  /// they have shortened eightfold, and throws a SharedError if it has run away.
  void watch(const io::StepRecord& step);

  /// The drifts since the start, as a line for the log. It throws as watch() does.
  std::optional<std::string> conclude();

  [[nodiscard]] const std::optional<Conserved>& at_start() const { return at_start_; }

 private:
  io::Totals measure();

  const io::RunInfo& run_;
  const engine::Simulation& simulation_;
  const comm::World& world_;
  tasks::Scheduler& scheduler_;
  std::optional<Conserved> at_start_;
  int watched_bin_ = 0;  ///< The lowest bin at the last look.
};

}  // namespace starling::app
