#pragma once

#include <array>
#include <string_view>

#include "galaxies/context.hpp"

namespace starling::galaxies {

inline constexpr std::array<std::string_view, column_count> element_names{
    "Hydrogen", "Helium", "Carbon", "Nitrogen", "Oxygen", "Neon", "Magnesium", "Silicon", "Iron"};

/// The places in a Composition.
enum Constituent : std::uint8_t {
  hydrogen,
  helium,
  carbon,
  nitrogen,
  oxygen,
  neon,
  magnesium,
  silicon,
  iron,
  metals
};

/// By mass: the nine elements, and all metals.
using Composition = std::array<double, HydroSettings::smoothed_count>;

/// Each field of metals lies right after that of the elements, so that a row holds a whole Composition.
struct Chemistry {
  FieldId elements, all_metals, smoothed_elements, smoothed_metals;

  [[nodiscard]] std::vector<FieldId> all() const {
    return {elements, all_metals, smoothed_elements, smoothed_metals};
  }

  /// Adds mass to a particle, with these masses of the constituents.
  void mix_into(auto& particle, double more, const Composition& constituents) const {
    const double mass = particle.mass(), inverse = 1 / (mass + more);
    float* fractions = particle.values_to_write(elements);
    for (std::size_t k = 0; k < constituents.size(); ++k)
      fractions[k] = particle.rounded((mass * fractions[k] + constituents[k]) * inverse);
    particle.set_mass(mass + more);
  }

  /// The masses of the constituents in so much of a particle.
  [[nodiscard]] Composition part_of(const auto& particle, double mass) const {
    Composition constituents;
    const float* fractions = particle.values(elements);
    for (std::size_t k = 0; k < constituents.size(); ++k) constituents[k] = mass * fractions[k];
    return constituents;
  }
};

Chemistry add_chemistry(const Context& context);

}  // namespace starling::galaxies
