#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "base/vec3.hpp"

// What the user chooses about the physics, already checked. The engine has them in its working units, and
// all else in the user's internal units.
namespace starling {

struct SimulationBox {
  Vec3d size;
  bool periodic = false;  ///< If not, particles may lie anywhere, inside [0, size) or outside.
  int dimension = 3;      ///< Coordinates and velocities along the other axes are zero.
};

/// Densities are shares of today's critical density, and curvature is the remainder.
struct CosmologySettings {
  double h = 1;
  double hubble = 0;  ///< H_0.
  double cdm = 0, baryons = 0, radiation = 0, lambda = 0;
  double w_0 = -1, w_a = 0;
  double critical_density = 0;     ///< Today's.
  double max_displacement = 0.25;  ///< In one step, at the r.m.s. speed, over the particles' separation.
  bool displacement_of_gas_only = false;  ///< Leave stars out of the baryons' speed.
  double massless_neutrinos = 0;          ///< Species. They are part of the radiation.

  /// A ratio of energy densities.
  [[nodiscard]] double neutrino_to_photon_density() const {
    return massless_neutrinos * 7 / 8 * std::pow(4.0 / 11, 4.0 / 3);
  }
};

/// From one time to another or, with cosmology, from one scale factor to another.
struct DateRange {
  double begin = 0, end = 0;
};

/// In a cosmological run, `begin` and `end` are scale factors and the limits are on the change of ln a.
struct TimeSettings {
  double begin = 0, end = 0;
  double dt_min = 0, dt_max = 0;
};

/// Sums over the active particles of a step, in a run that forms galaxies.
template <class Sum>
struct GalaxyCounts {
  Sum formed_mass{}, formation_rate{}, expected_mass{};  ///< The last is the rate times each one's step.
  std::uint64_t stars = 0, black_holes = 0;

  template <class Other>
  void operator+=(const GalaxyCounts<Other>& other) {
    formed_mass += other.formed_mass;
    formation_rate += other.formation_rate;
    expected_mass += other.expected_mass;
    stars += other.stars;
    black_holes += other.black_holes;
  }
};

struct AccelerationAndPotential {
  Vec3f acceleration;
  float potential = 0;

  void operator+=(const AccelerationAndPotential& other) {
    acceleration += other.acceleration;
    potential += other.potential;
  }
};

struct GravitySettings {
  double newton = 1;
  float eta = 0.025F;      ///< Time-step accuracy.
  bool geometric = false;  ///< Open nodes by angle alone, not by their estimated error.
  float theta = 0.7F;      ///< The angle, for the geometric test and the very first pass.
  float tolerance = 1e-3F;
  double gas_softening = 0, dark_softening = 0;  ///< Plummer-equivalent and comoving. Stars have that of gas.
  double max_gas_softening = std::numeric_limits<double>::infinity();  ///< Physical.
  double max_dark_softening = std::numeric_limits<double>::infinity();
  double background_softening = 0;  ///< Of type 2, over the cube root of its mass; 0 for that of dark matter.

  // In a periodic box, which is a cube.
  int mesh_side = 0;
  float split_scale = 1.25F;  ///< In mesh cells.
  float cut = 4.5F;           ///< The range of the short-range force, in split scales.
};

}  // namespace starling
