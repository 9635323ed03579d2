#pragma once

#include <algorithm>
#include <cmath>

#include "particles/particles.hpp"
#include "time/timeline.hpp"

// Kick-drift-kick. A particle stores the start of its step, so the opening kick is implied by the drift.
namespace starling::time {

[[gnu::always_inline]] inline Vec3f kicked(const Body& body, const Interval& over) {
  return body.velocity + body.gravity * static_cast<float>(over.gravity);
}

[[gnu::always_inline]] inline Vec3f kicked(const GasParticle& gas, const Interval& over) {
  return gas.velocity +
         (gas.gravity * static_cast<float>(over.gravity) + gas.acceleration * static_cast<float>(over.hydro));
}

/// The velocity after the opening kick, with which the particle moves throughout its step.
template <class Particle>
[[gnu::always_inline]] inline Vec3f drift_velocity(const Particle& particle, const Clock& clock) {
  return kicked(particle, clock.opening[particle.bin]);
}

template <class Particle>
[[gnu::always_inline]] inline Vec3d predict_position(const Particle& particle, const Clock& clock) {
  const Vec3f velocity = drift_velocity(particle, clock);
  return particle.position + velocity.as<double>() * clock.elapsed[particle.bin].drift;
}

template <class Particle>
Vec3f predict_velocity(const Particle& particle, const Clock& clock) {
  return kicked(particle, clock.elapsed[particle.bin]);
}

inline constexpr float longest_series = 0.1F;

/// exp(x). A step changes h so little that the series nearly always serves, at a third of the cost.
inline float stretch_by(float x) {
  if (std::abs(x) > longest_series) return std::exp(x);
  return (1 + x) + x * x * ((0.5F + x * (1.0F / 6)) + x * x * (1.0F / 24 + x * (1.0F / 120)));
}

struct GasPrediction {
  float h, density, energy;
};

/// The energy is not floored.
inline GasPrediction predict_gas(const GasParticle& gas, int dimension, double drift) {
  const float stretch = stretch_by(gas.h_rate * static_cast<float>(drift));
  return {.h = gas.h * stretch,
          .density = gas.density / (dimension == 3 ? stretch * stretch * stretch
                                                   : (dimension == 2 ? stretch * stretch : stretch)),
          .energy = gas.energy + gas.energy_rate * static_cast<float>(drift)};
}

[[gnu::always_inline]] inline float predict_energy(const GasParticle& gas, const Clock& clock) {
  return gas.energy + gas.energy_rate * static_cast<float>(clock.elapsed[gas.bin].drift);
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
  particle.velocity = kicked(particle, clock.closing[particle.bin]);
}

/// The mesh's force is held through its own step, in `mesh_bin`, and `change` is how it differs at the end.
/// With this, the particle's kicks by the mesh add up to the two half-kicks of that step.
inline void kick_by_mesh_change(Body& body, const Vec3f& change, Bin mesh_bin, const Clock& clock) {
  body.velocity +=
      change * static_cast<float>(clock.closing[mesh_bin].gravity - clock.closing[body.bin].gravity);
}

/// Half a step of heating, which may at most halve the energy.
inline void kick_energy(GasParticle& gas, const Interval& over, float floor) {
  gas.energy = std::max(gas.energy + gas.energy_rate * static_cast<float>(over.drift), 0.5F * gas.energy);
  if (gas.energy < floor) {
    gas.energy = floor;
    gas.energy_rate = 0;
  }
}

/// The inverse of kick_energy(), short of its floor. A rate that was cut down stays so, for the prediction.
inline void unkick_energy(GasParticle& gas, const Interval& over) {
  const auto span = static_cast<float>(over.drift);
  if (gas.energy_rate < 0 && -gas.energy_rate * span > gas.energy) gas.energy_rate = -gas.energy / span;
  gas.energy -= gas.energy_rate * span;
}

/// Takes a particle that has been kicked back to the start of its step, as if it had had its new rates all
/// along. Its path and its opening kick then end as they did, so only the closing kick is open again.
template <class Particle>
void rewind(Particle& particle, const Clock& clock) {
  particle.bin = particle.last_bin;
  particle.velocity = kicked(particle, Interval{} - clock.elapsed[particle.bin]);
  particle.position -=
      drift_velocity(particle, clock).template as<double>() * clock.elapsed[particle.bin].drift;
}

/// Cuts a step short by moving the particle to the lower `bin` (Durier & Dalla Vecchia 2012). Its state is
/// carried to the start of that bin's step such that every prediction for the present stays as it was.
/// `clock` is the present, with all states up to date.
inline void wake(GasParticle& gas, Bin bin, const Clock& clock, int dimension, float energy_floor) {
  const Vec3d present = predict_position(gas, clock);
  const Interval skipped = clock.elapsed[gas.bin] - clock.elapsed[bin];
  const GasPrediction start = predict_gas(gas, dimension, skipped.drift);
  gas.velocity = kicked(gas, skipped);
  gas.h = start.h;
  gas.density = start.density;
  gas.energy = std::max({start.energy, 0.5F * gas.energy, energy_floor});
  gas.bin = bin;
  gas.position = present - drift_velocity(gas, clock).as<double>() * clock.elapsed[bin].drift;
}

}  // namespace starling::time
