#pragma once

#include <optional>
#include <vector>

#include "galaxies/black_holes/accretion.hpp"
#include "galaxies/receivers.hpp"

namespace starling::galaxies {

/// How a black hole spends its reservoir of energy: Booth & Schaye (2009).
class AgnHeating {
 public:
  AgnHeating(const SectionKeys& keys, const Scales& scales);

  /// The share of the radiated energy that goes into the reservoir.
  [[nodiscard]] double coupling() const { return coupling_; }

  /// The energy per mass of one event, around a black hole of this mass with so many neighbours.
  [[nodiscard]] double heat(double mass, const AmbientGas& ambient, std::size_t neighbours) const;

  /// The time in which that power gathers enough for an outburst, unless the least step is longer.
  [[nodiscard]] double longest_step(double heat, double mean_mass, double power) const;

  /// For each of the `gas`, its heat per mass.
  [[nodiscard]] std::vector<double> spend(const StellarRef& hole, double reservoir, double heat,
                                          std::span<const engine::Neighbour> gas) const;

 private:
  /// A heat that grows with the black hole's mass, and with the density and heat of its gas. In kelvin.
  struct Variable {
    double norm, pivot, power, least, most;
    double critical_factor = 0, background_factor = 0;
    bool has_fixed_threshold;
  };

  Scales scales_;
  Receivers receivers_;
  double coupling_, fixed_heat_, least_receivers_, least_step_;
  bool is_deterministic_;
  std::optional<Variable> variable_;
};

}  // namespace starling::galaxies
