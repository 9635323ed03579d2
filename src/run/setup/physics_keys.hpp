#pragma once

#include <optional>

#include "base/physics.hpp"
#include "io/run_info.hpp"
#include "io/species.hpp"
#include "params/parameters.hpp"

// The keys that choose the physics, read and checked.
namespace starling::app {

TimeSettings read_time_span(Parameters& parameters, bool cosmological);
void read_step_limits(Parameters& parameters, bool cosmological, TimeSettings& time);

struct HydroKeys {
  HydroSettings settings;
  std::optional<double> initial_energy;  ///< Per mass, in place of the initial conditions' own.
};

/// Leaves `limiter` unset, and the kernel in three dimensions.
HydroKeys read_hydro(Parameters& parameters, const Units& units);

/// A softening is required only for a type that has particles.
GravitySettings read_gravity(Parameters& parameters, const io::RunInfo& run, const io::TypeCounts& counts);

}  // namespace starling::app
