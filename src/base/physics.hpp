#pragma once

#include <cstdint>
#include <limits>

#include "base/vec3.hpp"

// What the user chooses about the physics, in internal units and already checked.
namespace starling {

struct Domain {
  Vec3d size;
  bool periodic = false;  ///< If not, particles may lie anywhere, inside [0, size) or outside.
};

struct TimeSettings {
  double begin = 0, end = 0;
  double dt_min = 0, dt_max = 0;
};

enum class Scheme : std::uint8_t { sphenix, gadget2, minimal };

struct HydroSettings {
  Scheme scheme = Scheme::sphenix;
  bool limiter = false;
  float gamma = 5.0F / 3.0F;
  float eta = 1.2348F;  ///< Smoothing length over mean particle separation.
  float courant = 0.1F;
  float h_tolerance = 1e-4F;
  float h_min = 0;
  float h_max = std::numeric_limits<float>::infinity();
  float max_volume_change = 1.4F;
  float min_energy = 0;  ///< Floor on the thermal energy per mass.

  float viscosity = 0.1F;  ///< Alpha: the constant value, or SPHENIX's initial one.
  float viscosity_min = 0, viscosity_max = 2, viscosity_length = 0.05F;
  float conduction = 0;
  float conduction_min = 0, conduction_max = 1, conduction_beta = 1;
};

struct GravitySettings {
  double newton = 1;
  float eta = 0.025F;      ///< Time-step accuracy.
  bool geometric = false;  ///< Open nodes by angle alone, not by their estimated error.
  float theta = 0.7F;      ///< The angle, for the geometric test and the very first pass.
  float tolerance = 1e-3F;
  float gas_softening = 0, dark_softening = 0;  ///< Plummer-equivalent.
};

}  // namespace starling
