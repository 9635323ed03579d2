#pragma once

#include <cmath>
#include <span>

#include "physics/hydro/comoving.hpp"
#include "physics/hydro/work.hpp"

// Bringing the loops' results to the particles.
namespace starling::sph {

/// Guesses h from the distances within each chunk. `fallback` is the guess where those say nothing.
void prepare(const HydroSettings& hydro, std::span<GasParticle> gas, float fallback);

/// Keeps the smoothing lengths, densities and Balsara factors of a loop that ran before the first step.
void keep_density(const HydroSettings& hydro, const HydroWork& work, std::span<GasParticle> gas);

/// Turns the energies of the initial conditions into what the scheme evolves, once densities are known.
void convert_energies(const HydroSettings& hydro, bool from_entropy, std::span<GasParticle> gas);

/// Recovers the viscosity coefficients from their products with the Balsara factor, which is all that SWIFT's
/// snapshots hold, once that factor is known.
void divide_out_balsara(const HydroSettings& hydro, std::span<GasParticle> gas);

/// The longest steps that sound, and the change of volume, allow.
inline float courant_step(const HydroSettings& hydro, const Comoving& comoving, float support,
                          float signal_speed) {
  return 2 * hydro.courant * (comoving.length * support) / (comoving.sound * signal_speed);
}

inline float volume_step(const HydroSettings& hydro, const Force& force) {
  return hydro.max_log_volume_change / (static_cast<float>(hydro.kernel.dimension) * std::abs(force.h_rate));
}

/// The mean mass of the particles in a kernel over that of its own. It is 1 where h is held at its least.
float mass_contrast(const HydroSettings& hydro, const GasParticle& gas);

/// Up to this contrast, gas that is well mixed keeps its energy to 3%.
inline constexpr float most_mass_contrast = 250;

/// The lower limit on the evolved energy.
float energy_floor(const HydroSettings& hydro, const GasParticle& gas);

/// Takes the new state and rates, and kicks the energy across the step that ends.
void apply(const HydroSettings& hydro, const time::Clock& clock, const PredictedGas& predicted,
           const Update& update, const Force& force, GasParticle& gas);

/// As time::wake(), for any scheme.
void wake(const HydroSettings& hydro, GasParticle& gas, Bin bin, const time::Clock& clock);

/// Undoes a step as time::rewind() does. The switches stay as they are, so the next attempt must be a repeat.
void rewind(const HydroSettings& hydro, const time::Clock& clock, GasParticle& gas);

}  // namespace starling::sph
