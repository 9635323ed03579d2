#pragma once

#include <optional>

#include "base/physics.hpp"
#include "io/initial_files.hpp"
#include "io/parameters.hpp"
#include "io/units.hpp"

// The keys that choose the physics, read and checked.
namespace starling::app {

TimeSettings read_time(io::Parameters& parameters);

struct HydroKeys {
  HydroSettings settings;
  std::optional<float> initial_energy;  ///< Per mass, in place of the initial conditions' own.
  float h_min_ratio = 0;                ///< The least kernel support over the support of the softening.
};

/// Leaves `limiter` and `h_min` unset.
HydroKeys read_hydro(io::Parameters& parameters, const io::Units& units);

/// A softening is required only for a type that has particles.
GravitySettings read_gravity(io::Parameters& parameters, double newton, const io::TypeCounts& counts);

}  // namespace starling::app
