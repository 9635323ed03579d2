#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "physics/hydro/settings.hpp"
#include "time/leapfrog.hpp"

// A scheme evolves either the thermal energy per mass, u, or the entropy P / rho^gamma of an ideal gas.
namespace starling::sph {

/// u over the entropy.
inline float energy_per_entropy(const HydroSettings& hydro, float density) {
  return std::pow(density, hydro.gamma - 1) / (hydro.gamma - 1);
}

/// The least u that the entropy floor allows at a density.
inline float entropy_floor(const HydroSettings& hydro, float density) {
  float floor = 0;
  for (const FloorBranch& branch : hydro.entropy_floor) {
    if (branch.energy == 0 || density < branch.threshold()) continue;
    const float rise =
        branch.slope != 0 ? std::pow(static_cast<float>(density / branch.density), branch.slope) : 1;
    floor = std::max(floor, static_cast<float>(branch.energy) * rise);
  }
  return floor;
}

inline float least_energy(const HydroSettings& hydro, float density) {
  return std::max(static_cast<float>(hydro.min_energy), entropy_floor(hydro, density));
}

/// u, from the variable that the scheme evolves.
inline float thermal_energy(const HydroSettings& hydro, float evolved, float density) {
  return std::max(hydro.scheme->evolves_entropy ? evolved * energy_per_entropy(hydro, density) : evolved,
                  least_energy(hydro, density));
}

/// The evolved variable for a given u, or its rate for a given rate of heating.
inline float evolved_energy(const HydroSettings& hydro, float u, float density) {
  return hydro.scheme->evolves_entropy && u != 0 ? u / energy_per_entropy(hydro, density) : u;
}

/// In a scheme that evolves it. The `auxiliary` is its rate, and the particle's own kernel its floor.
inline float evolved_density(const HydroSettings& hydro, const GasParticle& gas, float h, double drift) {
  const Kernel& kernel = hydro.kernel;
  const float support = std::min(kernel.support_ratio * h, hydro.most_support());
  const float floor = gas.mass * kernel.norm * kernel.central_weight() / kernel.to_dimension(support);
  return std::max(gas.density + gas.auxiliary * static_cast<float>(drift), floor);
}

/// The energy is the evolved one, and is not floored.
inline time::GasPrediction predict(const HydroSettings& hydro, const GasParticle& gas,
                                   const time::Clock& clock) {
  const double drift = clock.elapsed[gas.bin].drift;
  time::GasPrediction now = time::predict_gas(gas, hydro.kernel.dimension, drift);
  if (hydro.scheme->evolves_density) now.density = evolved_density(hydro, gas, now.h, drift);
  return now;
}

/// Whether the pressure is (gamma - 1) rho u, with a particle's own u.
inline bool has_plain_pressure(const HydroSettings& hydro) {
  return hydro.eos->is_ideal && hydro.scheme->smoothed_energy == nullptr;
}

/// For the pressure that the scheme uses. `row` is the particle's.
inline eos::Sample sample_of(const HydroSettings& hydro, const GasParticle& gas, const float* row,
                             float density, float u) {
  const auto& [material, entropy] = hydro.eos_places;
  const auto smoothed = hydro.scheme->smoothed_energy;
  return {density, smoothed != nullptr ? smoothed(u, gas.auxiliary) : u, material ? row[*material] : 0,
          entropy ? row[*entropy] : 0};
}

/// Calls `take(i, state)` for each of so many samples, which `sample(i)` gives.
void for_each_state(const HydroSettings& hydro, std::size_t count, eos::Detail detail, const auto& sample,
                    const auto& take) {
  constexpr std::size_t at_once = 64;
  std::array<eos::Sample, at_once> samples;
  std::array<eos::State, at_once> states;
  for (std::size_t first = 0; first < count; first += at_once) {
    const std::size_t size = std::min(at_once, count - first);
    for (std::size_t k = 0; k < size; ++k) samples[k] = sample(first + k);
    hydro.eos->evaluate(std::span(samples).first(size), std::span(states).first(size), detail);
    for (std::size_t k = 0; k < size; ++k) take(first + k, states[k]);
  }
}

}  // namespace starling::sph
