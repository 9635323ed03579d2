#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "base/working_units.hpp"
#include "params/parameters.hpp"

namespace starling {

/// The powers of the base units in a quantity.
struct Dimension {
  double mass = 0, length = 0, time = 0, current = 0, temperature = 0;
};

namespace dimensions {
inline constexpr Dimension mass{1, 0, 0};
inline constexpr Dimension length{0, 1, 0};
inline constexpr Dimension time{0, 0, 1};
inline constexpr Dimension velocity{0, 1, -1};
inline constexpr Dimension specific_energy{0, 2, -2};
inline constexpr Dimension energy{1, 2, -2};
inline constexpr Dimension density{1, -3};
inline constexpr Dimension mass_rate{1, 0, -1};
inline constexpr Dimension temperature{.temperature = 1};
inline constexpr Dimension specific_entropy{0, 2, -2, 0, -1};

/// Of P / rho^gamma, in a space of so many dimensions.
constexpr Dimension entropy(double gamma, int space = 3) { return {1 - gamma, 2 + space * (gamma - 1), -2}; }
}  // namespace dimensions

/// A system of units: the size of each in CGS.
struct Units {
  double mass = 1, length = 1, time = 1, current = 1, temperature = 1;

  /// The factor that turns a quantity in these units into one in `other`. It is exactly 1 if they are equal.
  [[nodiscard]] double to(const Units& other, const Dimension& dimension) const;

  [[nodiscard]] Units times(const WorkingUnits& by) const {
    return {mass * by.mass, length * by.length, time * by.time, current, temperature};
  }
};

inline constexpr Units cgs;

/// A base unit and its names in files.
struct BaseUnit {
  std::string_view attribute, symbol, cgs_symbol;
  double Units::* size;
  double Dimension::* power;
};

inline constexpr std::array<BaseUnit, 5> base_units{{
    {"Unit mass in cgs (U_M)", "U_M", "g", &Units::mass, &Dimension::mass},
    {"Unit length in cgs (U_L)", "U_L", "cm", &Units::length, &Dimension::length},
    {"Unit time in cgs (U_t)", "U_t", "s", &Units::time, &Dimension::time},
    {"Unit current in cgs (U_I)", "U_I", "A", &Units::current, &Dimension::current},
    {"Unit temperature in cgs (U_T)", "U_T", "K", &Units::temperature, &Dimension::temperature},
}};

/// From the five Unit*_in_cgs keys of a section. With a fallback, the section may have none of them.
Units read_units(Parameters& parameters, std::string_view section, const std::optional<Units>& fallback = {});

struct Constant {
  std::string_view name;  ///< As in snapshots.
  double in_cgs = 0;
  Dimension dimension;

  [[nodiscard]] double in(const Units& units) const { return in_cgs * cgs.to(units, dimension); }
};

namespace constants {
inline constexpr Constant newton{"newton_G", 6.67430e-8, {-1, 3, -2}};
inline constexpr Constant boltzmann{"boltzmann_k", 1.380649e-16, {1, 2, -2, 0, -1}};
inline constexpr Constant proton_mass{"proton_mass", 1.67262192369e-24, dimensions::mass};
inline constexpr Constant light_speed{"speed_light_c", 2.99792458e10, dimensions::velocity};
inline constexpr Constant reduced_hubble{"reduced_hubble", 3.2407792894458e-18, {0, 0, -1}};

inline constexpr Constant parsec{"parsec", 3.08567758149e18, dimensions::length};
inline constexpr Constant solar_mass{"solar_mass", 1.98841e33, dimensions::mass};
inline constexpr Constant year{"year", 3.15569251e7, dimensions::time};
inline constexpr Constant stefan_boltzmann{"stefan_boltzmann", 5.670374419e-5, {1, 0, -3, 0, -4}};
inline constexpr Constant cmb_temperature{"T_CMB_0", 2.7255, dimensions::temperature};

inline constexpr std::array all{
    newton, boltzmann,  proton_mass, light_speed,     reduced_hubble,
    parsec, solar_mass, year,        cmb_temperature, Constant{"primordial_He_fraction", 0.248, {}},
};
}  // namespace constants

/// Hydrogen and helium, neutral up to one temperature and fully ionised above it.
struct PrimordialGas {
  double gamma = 0;
  double hydrogen_fraction = 0;
  double ionisation_temperature = 0;

  /// The thermal energy per mass, u = k T / ((gamma - 1) mu m_p). All is in `units`.
  [[nodiscard]] double energy_at(double temperature, const Units& units) const;
};

}  // namespace starling
