#pragma once

#include <algorithm>
#include <cmath>

#include "base/particles.hpp"
#include "time/timeline.hpp"

// Kick-drift-kick. A particle stores the start of its step, so the opening kick is implied by the drift.
namespace starling::time {

inline Vec3f acceleration(const Body& body) { return body.gravity; }
inline Vec3f acceleration(const GasParticle& gas) { return gas.gravity + gas.acceleration; }

/// The velocity after the opening kick, with which the particle moves throughout its step.
template <class Particle>
Vec3f drift_velocity(const Particle& particle, const Clock& clock) {
  return particle.velocity + acceleration(particle) * (0.5F * clock.length[particle.bin]);
}

template <class Particle>
Vec3d predict_position(const Particle& particle, const Clock& clock) {
  const Vec3f velocity = drift_velocity(particle, clock);
  return particle.position + velocity.as<double>() * clock.elapsed[particle.bin];
}

template <class Particle>
Vec3f predict_velocity(const Particle& particle, const Clock& clock) {
  return particle.velocity + acceleration(particle) * static_cast<float>(clock.elapsed[particle.bin]);
}

struct GasPrediction {
  float h, density, energy;
};

/// The energy is not floored.
inline GasPrediction predict_gas(const GasParticle& gas, float elapsed) {
  const float stretch = std::exp(gas.h_rate * elapsed);
  return {.h = gas.h * stretch,
          .density = gas.density / (stretch * stretch * stretch),
          .energy = gas.energy + gas.energy_rate * elapsed};
}

/// The opening kick and the drift, both with the old rates.
template <class Particle>
void drift_to_step_end(Particle& particle, const Clock& clock) {
  particle.position = predict_position(particle, clock);
  particle.velocity = drift_velocity(particle, clock);
}

/// The closing kick, once the new accelerations are in place.
template <class Particle>
void kick(Particle& particle, const Clock& clock) {
  particle.velocity = drift_velocity(particle, clock);
}

/// Half a step of heating, which may at most halve the energy.
inline void kick_energy(GasParticle& gas, const Clock& clock, float floor) {
  gas.energy = std::max(gas.energy + gas.energy_rate * 0.5F * clock.length[gas.bin], 0.5F * gas.energy);
  if (gas.energy < floor) {
    gas.energy = floor;
    gas.energy_rate = 0;
  }
}

/// Cuts a step short by moving the particle to the lower `bin` (Durier & Dalla Vecchia 2012). Its state is
/// carried to the start of that bin's step such that every prediction for the present stays as it was.
/// `clock` is the present, with all states up to date.
inline void wake(GasParticle& gas, Bin bin, const Clock& clock, float energy_floor) {
  const Vec3d present = predict_position(gas, clock);
  const auto skipped = static_cast<float>(clock.elapsed[gas.bin] - clock.elapsed[bin]);
  const GasPrediction start = predict_gas(gas, skipped);
  gas.velocity += acceleration(gas) * skipped;
  gas.h = start.h;
  gas.density = start.density;
  gas.energy = std::max({start.energy, 0.5F * gas.energy, energy_floor});
  gas.bin = bin;
  gas.position = present - drift_velocity(gas, clock).as<double>() * clock.elapsed[bin];
}

}  // namespace starling::time
