#pragma once

#include <cmath>
#include <limits>

#include "base/physics.hpp"
#include "physics/eos/eos.hpp"
#include "physics/hydro/kernel.hpp"
#include "physics/hydro/scheme.hpp"

namespace starling {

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
