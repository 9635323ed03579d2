#pragma once

#include <optional>

#include "galaxies/black_holes/accretion.hpp"

namespace starling::galaxies {

/// What stands in for dynamical friction, which a run cannot resolve: black holes sink to the least
/// potential, and merge when they are bound. Masses are subgrid masses.
class HoleMotion {
 public:
  HoleMotion(const SectionKeys& keys, const Scales& scales);

  /// Whether the hole takes in this other one.
  [[nodiscard]] bool absorbs(const StellarRef& hole, double mass, const engine::Neighbour& other,
                             double support) const;

  void reposition(StellarRef& hole, double mass, const AmbientGas& ambient,
                  const engine::Surroundings& around) const;

 private:
  enum class Binding : std::uint8_t { circular, escape, dynamical_escape };

  /// A speed that goes with powers of the mass and the density.
  struct Drift {
    double speed, mass, mass_power, density, density_power;
  };

  double newton_;
  Binding binding_;
  double merger_range_, reposition_range_;  ///< In softening lengths.
  double heaviest_moved_;
  bool corrects_potential_;
  std::optional<double> most_mach_;
  double least_speed_limit_ = 0;
  std::optional<Drift> drift_;
};

}  // namespace starling::galaxies
