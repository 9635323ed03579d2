#pragma once

#include <algorithm>
#include <cmath>

#include "base/physics.hpp"

// An ideal gas. A scheme evolves either the thermal energy per mass, u, or the entropy P / rho^gamma.
namespace starling::sph {

inline bool evolves_entropy(const HydroSettings& hydro) { return hydro.scheme == Scheme::gadget2; }
inline bool has_switches(const HydroSettings& hydro) { return hydro.scheme == Scheme::sphenix; }

/// u over the entropy.
inline float energy_per_entropy(const HydroSettings& hydro, float density) {
  return std::pow(density, hydro.gamma - 1) / (hydro.gamma - 1);
}

/// u, from the variable that the scheme evolves.
inline float thermal_energy(const HydroSettings& hydro, float evolved, float density) {
  return std::max(evolves_entropy(hydro) ? evolved * energy_per_entropy(hydro, density) : evolved,
                  static_cast<float>(hydro.min_energy));
}

/// The evolved variable for a given u, or its rate for a given rate of heating.
inline float evolved_energy(const HydroSettings& hydro, float u, float density) {
  return evolves_entropy(hydro) && u != 0 ? u / energy_per_entropy(hydro, density) : u;
}

}  // namespace starling::sph
