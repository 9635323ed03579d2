#pragma once

#include <optional>

#include "params/units.hpp"
#include "physics/hydro/settings.hpp"

namespace starling::sph {

struct HydroKeys {
  HydroSettings settings;
  std::optional<double> initial_energy;  ///< Per mass, in place of the initial conditions' own.
};

/// Reads the section SPH. Leaves `limiter` unset, and the kernel in three dimensions.
HydroKeys read_hydro(Parameters& parameters, const Units& units, bool cosmological);

/// Those that the scheme and the equation of state add to the gas's position, velocity, mass and energy.
void declare_fields(HydroSettings& hydro, Schema& schema);

}  // namespace starling::sph
