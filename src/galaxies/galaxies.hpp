#pragma once

#include "io/run_info.hpp"
#include "module/step_plan.hpp"

// The EAGLE model of galaxy formation (Schaye et al. 2015), as modules. They lie above the files' layer
// because they read tables.
namespace starling::galaxies {

struct Switches {
  bool cooling = false, temperature = false, star_formation = false, feedback = false, black_holes = false;

  /// Whether the run has stars or black holes that act.
  [[nodiscard]] bool has_stellar() const { return star_formation || feedback || black_holes; }
  [[nodiscard]] bool any() const { return cooling || temperature || has_stellar(); }
};

/// Reads the keys and the tables, and adds fields and work to the plan. `run` must have gas. It gets the
/// entropy floor and the names of the models. Splitting and the floor need no switch.
void add_physics(const Switches& switches, Parameters& parameters, io::RunInfo& run, engine::StepPlan& plan,
                 Warnings& warnings);

}  // namespace starling::galaxies
