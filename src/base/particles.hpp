#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/vec3.hpp"

namespace starling {

/// Index of a power-of-two step length on the timeline. Bin 0 means that no step has been chosen yet.
using Bin = std::uint8_t;

/// A particle as it was at the start of its current step. Any later state is predicted from this one and
/// never stored, so it cannot depend on when, or on which rank, somebody looked.
struct Body {
  Vec3d position;
  std::uint64_t id = 0;
  Vec3f velocity;
  Vec3f gravity;  ///< Acceleration.
  float mass = 0;
  float potential = 0;
  Bin bin = 0;
};

struct GasParticle : Body {
  Vec3f acceleration;  ///< From pressure and viscosity.
  float h = 0;         ///< Smoothing length.
  float h_rate = 0;    ///< d ln h / dt.
  float energy = 0;    ///< Thermal energy per mass, or the entropy P / rho^gamma in schemes that evolve it.
  float energy_rate = 0;
  float density = 0;
  float grad_h = 0;   ///< The scheme's correction for a varying h.
  float balsara = 0;  ///< 0 in pure shear, 1 in pure compression.
  float viscosity = 0;
  float conduction = 0;
  float divergence = 0;  ///< Of the velocity.
  float divergence_rate = 0;
  float laplacian = 0;  ///< Of the thermal energy.
};

struct Particles {
  std::vector<GasParticle> gas;
  std::vector<Body> dark;

  /// Gas comes first, then dark matter.
  [[nodiscard]] std::size_t size() const { return gas.size() + dark.size(); }
  Body& operator[](std::size_t i) { return i < gas.size() ? gas[i] : dark[i - gas.size()]; }
  const Body& operator[](std::size_t i) const { return i < gas.size() ? gas[i] : dark[i - gas.size()]; }
};

}  // namespace starling
