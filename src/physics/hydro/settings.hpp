#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "base/physics.hpp"
#include "physics/eos/eos.hpp"
#include "physics/hydro/kernel.hpp"
#include "physics/hydro/scheme.hpp"

namespace starling {

/// At or above both densities, the energy per mass is at least `energy` (rho / `density`)^`slope`.
struct FloorBranch {
  double density = 0;
  double comoving_density = 0;
  double energy = 0;  ///< 0 for no floor.
  float slope = 0;

  [[nodiscard]] double threshold() const { return std::max(density, comoving_density); }
};

struct HydroSettings {
  Kernel kernel = make_kernel(KernelName::cubic, 3);
  bool mass_weighted = false;  ///< Count neighbours by their mass over the particle's own.
  const sph::Scheme* scheme = sph::schemes().front();
  bool limiter = false;
  float gamma = 5.0F / 3.0F;
  eos::Shared eos = eos::ideal_gas(gamma);
  eos::Places eos_places{};
  float eta = 1.2348F;  ///< Smoothing length over mean particle separation.
  float courant = 0.1F;
  float h_tolerance = 1e-4F;
  double h_min = 0;
  float min_support_ratio = 0;  ///< With gravity: no kernel is smaller than this share of the softening's.
  double h_max = std::numeric_limits<double>::infinity();
  float max_volume_change = 1.4F, max_log_volume_change = std::log(max_volume_change);
  double min_energy = 0;  ///< Floor on the physical thermal energy per mass.
  std::array<FloorBranch, 2> entropy_floor{};

  /// The places in a gas particle's row of `smoothed_count` values, and of their means over its kernel.
  struct Smoothing {
    std::size_t values, means;
  };
  static constexpr std::size_t smoothed_count = 10;
  std::optional<Smoothing> smoothing{};

  /// Beside much heavier particles the correction f for a varying h grows with the ratio of the masses, so it
  /// is held below this. Among like masses a large f is right: it marks a clump. Then there is no bound.
  float most_correction = 6;
  static constexpr float no_bound = 1e20F;

  float viscosity = 0.1F;  ///< Alpha: the constant value, or SPHENIX's initial one.
  float viscosity_min = 0, viscosity_max = 2, viscosity_length = 0.05F;
  float conduction = 0;
  float conduction_min = 0, conduction_max = 1, conduction_beta = 1;

  [[nodiscard]] float least_support() const { return kernel.support_ratio * static_cast<float>(h_min); }
  [[nodiscard]] float most_support() const { return kernel.support_ratio * static_cast<float>(h_max); }
};

}  // namespace starling
