#pragma once

#include <optional>

#include "galaxies/context.hpp"

namespace starling::galaxies {

/// Means over a black hole's kernel, weighted by mass.
struct AmbientGas {
  double density = 0, sound_speed = 0, energy = 0;
  Vec3d velocity{};           ///< Relative to the black hole.
  Vec3d circular_velocity{};  ///< The specific angular momentum over the smoothing length.
  double bondi_sum = 0;       ///< Of m W / (c^2 + v^2)^(3/2), particle by particle.
  double mass = 0;            ///< Of all neighbours.
};

/// The rate of Bondi and Hoyle, limited to Eddington's: Bahé et al. (2022).
class Accretion {
 public:
  Accretion(const SectionKeys& keys, const Scales& scales);

  [[nodiscard]] AmbientGas measure(const StellarRef& hole, double smoothing_length,
                                   std::span<const engine::Neighbour> gas) const;

  struct Rates {
    double accreted, unlimited, eddington;
  };
  [[nodiscard]] Rates rates(double mass, const AmbientGas& gas) const;

  [[nodiscard]] double radiative_efficiency() const { return efficiency_; }

 private:
  [[nodiscard]] double sound_speed_of(const engine::Neighbour& gas) const;

  Scales scales_;
  double efficiency_, eddington_limit_, eddington_per_mass_;
  bool is_multi_phase_;
  std::optional<double> viscosity_;  ///< Of the limiter by angular momentum.
  double boost_ = 1, boost_power_ = 0, boost_density_ = 1;
  double floor_margin_ = 0,
         floor_energy_ = 0;  ///< Gas that near the floor counts as having at most this energy.
};

}  // namespace starling::galaxies
