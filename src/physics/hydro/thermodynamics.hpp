#pragma once

#include <algorithm>
#include <cmath>

#include "physics/hydro/settings.hpp"

// A scheme evolves either the thermal energy per mass, u, or the entropy P / rho^gamma of an ideal gas.
namespace starling::sph {

/// u over the entropy.
inline float energy_per_entropy(const HydroSettings& hydro, float density) {
  return std::pow(density, hydro.gamma - 1) / (hydro.gamma - 1);
}

/// u, from the variable that the scheme evolves.
inline float thermal_energy(const HydroSettings& hydro, float evolved, float density) {
  return std::max(hydro.scheme->evolves_entropy ? evolved * energy_per_entropy(hydro, density) : evolved,
                  static_cast<float>(hydro.min_energy));
}

/// The evolved variable for a given u, or its rate for a given rate of heating.
inline float evolved_energy(const HydroSettings& hydro, float u, float density) {
  return hydro.scheme->evolves_entropy && u != 0 ? u / energy_per_entropy(hydro, density) : u;
}

/// As the loops see a particle. For any gas, its pressure is (gamma - 1) rho times that energy.
struct EnergyAndSound {
  float energy, sound_speed;
};

/// Whether those are u and the sound speed of an ideal gas.
inline bool has_plain_pressure(const HydroSettings& hydro) {
  return hydro.eos->is_ideal() && hydro.scheme->smoothed_energy == nullptr;
}

/// With a smoothed pressure, only the sound speed tells of it.
inline EnergyAndSound energy_and_sound(const HydroSettings& hydro, float density, float u, float auxiliary) {
  if (const auto smoothed = hydro.scheme->smoothed_energy)
    return {u, hydro.eos->at(density, smoothed(u, auxiliary)).sound_speed};
  const eos::State state = hydro.eos->at(density, u);
  return {state.pressure_over_density / (hydro.gamma - 1), state.sound_speed};
}

/// P / ((gamma - 1) rho), with the pressure that the scheme uses.
inline float pressure_energy_of(const HydroSettings& hydro, float density, float u, float auxiliary) {
  if (const auto smoothed = hydro.scheme->smoothed_energy) return smoothed(u, auxiliary);
  return hydro.eos->is_ideal() ? u : energy_and_sound(hydro, density, u, auxiliary).energy;
}

}  // namespace starling::sph
