#include "params/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace starling {
namespace {

std::vector<KeyInfo> unit_keys(std::string_view fallback) {
  // Wide enough for any physics, and narrow enough that no conversion factor overflows.
  constexpr Limits sane = Limits::inside(1e-60, 1e60);
  return {{"UnitMass_in_cgs", fallback, "The unit of mass, in g", sane},
          {"UnitLength_in_cgs", fallback, "The unit of length, in cm", sane},
          {"UnitVelocity_in_cgs", fallback, "The unit of velocity, in cm/s", sane},
          {"UnitCurrent_in_cgs", fallback, "The unit of current, in A", sane},
          {"UnitTemp_in_cgs", fallback, "The unit of temperature, in K", sane}};
}

KeySection describe_internal_units() { return KeySection{.keys = unit_keys(required)}; }
const Section internal_units_section("InternalUnitSystem", describe_internal_units);
KeySection describe_snapshot_units() { return KeySection{.keys = unit_keys(optional)}; }
const Section snapshot_units_section("Snapshots", describe_snapshot_units);

}  // namespace

double Units::to(const Units& other, const Dimension& dimension) const {
  double factor = 1;
  for (const BaseUnit& unit : base_units) {
    factor *= std::pow(this->*unit.size / other.*unit.size, dimension.*unit.power);
  }
  return factor;
}

Units read_units(Parameters& parameters, std::string_view section, const std::optional<Units>& fallback) {
  const auto key = [&](std::string_view quantity) {
    return fmt::format("{}:Unit{}_in_cgs", section, quantity);
  };
  constexpr std::array quantities{"Mass", "Length", "Velocity", "Current", "Temp"};
  const auto given = std::ranges::count_if(quantities, [&](auto name) { return parameters.has(key(name)); });
  if (fallback && given == 0) return *fallback;

  const auto read = [&](std::string_view quantity, double otherwise) {
    return parameters.real(key(quantity), {}, fallback ? std::optional(otherwise) : std::nullopt);
  };
  const Units base = fallback.value_or(cgs);
  Units units;
  units.mass = read("Mass", base.mass);
  units.length = read("Length", base.length);
  units.time = units.length / read("Velocity", base.length / base.time);
  units.current = read("Current", base.current);
  units.temperature = read("Temp", base.temperature);
  return units;
}

double PrimordialGas::energy_at(double temperature, const Units& units) const {
  const bool ionised = temperature > ionisation_temperature;
  const double mu = 4 / (ionised ? 3 + 5 * hydrogen_fraction : 1 + 3 * hydrogen_fraction);
  return constants::boltzmann.in(units)*temperature / ((gamma - 1) * mu * constants::proton_mass.in(units));
}

}  // namespace starling
