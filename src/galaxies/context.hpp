#pragma once

#include <fmt/format.h>

#include <string>

#include "galaxies/galaxies.hpp"

namespace starling::galaxies {

using engine::GasRef;
using engine::Moment;
using engine::StellarRef;

/// The keys of one section, by their own names.
class SectionKeys {
 public:
  SectionKeys(Parameters& parameters, std::string_view section)
      : parameters_(parameters), section_(section) {}

  [[nodiscard]] std::string key(std::string_view name) const { return fmt::format("{}:{}", section_, name); }
  [[nodiscard]] bool has(std::string_view name) const { return parameters_.has(key(name)); }
  [[nodiscard]] double real(std::string_view name) const { return parameters_.real(key(name)); }
  [[nodiscard]] double real_or(std::string_view name, double otherwise) const {
    return has(name) ? real(name) : otherwise;
  }
  [[nodiscard]] bool flag(std::string_view name) const { return parameters_.flag(key(name)); }
  [[nodiscard]] std::string text(std::string_view name) const { return parameters_.text(key(name)); }

  template <class Choice>
  [[nodiscard]] Choice choice(std::string_view name, const std::vector<std::string_view>& values) const {
    return static_cast<Choice>(parameters_.choice(key(name), values));
  }

  [[noreturn]] void refuse(std::string_view name, std::string_view reason) const {
    parameters_.refuse(key(name), reason);
  }

 private:
  Parameters& parameters_;
  std::string_view section_;
};

/// Constants in the user's internal units.
struct Scales {
  Scales(Parameters& parameters, const io::RunInfo& run);

  double gamma, newton, light_speed, proton_mass, solar_mass, parsec, year, kilometre_per_second, erg, kelvin;
  double mean_baryon_density;  ///< Comoving, and 0 without cosmology.

  /// The density of primordial gas that has one hydrogen atom in each cubic centimetre.
  double hydrogen_per_cm3;
  double hydrogen_fraction, ionisation_temperature;

  /// The energy per mass of primordial gas for each kelvin.
  double neutral_energy_per_kelvin, ionised_energy_per_kelvin;

  // One internal unit.
  double density_in_cgs, energy_in_cgs, time_in_cgs;
};

/// What each part is set up from.
struct Context {
  const Switches& switches;
  Parameters& parameters;
  io::RunInfo& run;
  engine::StepPlan& plan;
  Warnings& warnings;
  Scales scales;

  [[nodiscard]] SectionKeys section(std::string_view name) const { return {parameters, name}; }

  /// For a field that stars and black holes take over from their gas.
  [[nodiscard]] std::array<bool, species_count> baryons() const {
    return {true, false, switches.has_stellar()};
  }

  /// Adds a field that holds physical values, and that a run takes from a snapshot.
  [[nodiscard]] FieldId add(Field field) const {
    field.physical = true;
    if (field.output && field.is_stored) field.input = Input::if_present;
    return plan.schema.add(std::move(field));
  }

  [[nodiscard]] FieldId add_to(Type type, Field field) const {
    field.species = {false, false, true};
    field.stellar_type = type;
    return add(std::move(field));
  }
};

}  // namespace starling::galaxies
