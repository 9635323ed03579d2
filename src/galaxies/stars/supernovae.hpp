#pragma once

#include <optional>

#include "galaxies/receivers.hpp"

namespace starling::galaxies {

/// The stochastic thermal feedback of core-collapse supernovae: Dalla Vecchia & Schaye (2012).
class Supernovae {
 public:
  Supernovae(const SectionKeys& keys, const Scales& scales);

  /// If all of a star's supernovae go off at one age.
  [[nodiscard]] std::optional<double> delay() const { return delay_; }

  /// The share of their energy that heats the gas (Crain et al. 2015).
  [[nodiscard]] double energy_fraction(double birth_density, double birth_metallicity,
                                       std::span<const engine::Neighbour> gas) const;

  /// One particle takes the heat of all of a step's events.
  struct Heating {
    std::size_t receiver;
    double energy;  ///< Per mass.
  };

  /// For so many supernovae, times their energy fraction.
  [[nodiscard]] std::optional<Heating> explode(const StellarRef& star, double number,
                                               std::span<const engine::Neighbour> gas) const;

 private:
  enum class Function : std::uint8_t { eagle, separable, independent };

  Receivers receivers_;
  std::optional<double> delay_;
  double energy_, heat_;
  Function function_;
  double least_fraction_, most_fraction_, metallicity_pivot_, density_pivot_, metallicity_power_,
      density_power_, density_boost_;
  bool uses_birth_density_, uses_birth_metallicity_;
};

}  // namespace starling::galaxies
