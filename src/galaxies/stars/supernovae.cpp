#include "galaxies/stars/supernovae.hpp"

#include <cmath>
#include <numbers>

namespace starling::galaxies {
namespace {

KeySection describe_supernovae() {
  return {.keys = {{"SNII_feedback_model", required, receivers_meaning},
                   {"SNII_sampled_delay", required,
                    "Each supernova goes off when its star dies. With 0, all do at the next age"},
                   {"SNII_wind_delay_Gyr", required, "That age", non_negative},
                   {"SNII_delta_T_K", required, "The rise in temperature of one event", positive},
                   {"SNII_delta_v_km_p_s", optional, "Kinetic feedback, which Starling does not have"},
                   {"SNII_energy_erg", required, "The energy of one supernova", non_negative},
                   {"SNII_energy_fraction_function", "EAGLE",
                    "The [form of the share](galaxies.md#stars) f that heats the gas: `EAGLE`, `Separable` "
                    "or `Independent`"},
                   {"SNII_energy_fraction_min", required, "The least f", non_negative},
                   {"SNII_energy_fraction_max", required, "The most", non_negative},
                   {"SNII_energy_fraction_Z_0", required, "The metallicity Z₀", positive},
                   {"SNII_energy_fraction_n_0_H_p_cm3", required, "The density n₀", positive},
                   {"SNII_energy_fraction_n_Z", optional, "The power n_Z"},
                   {"SNII_energy_fraction_n_n", optional, "The power n_n"},
                   {"SNII_energy_fraction_sigma_Z", required, "Without n_Z: 1 / (n_Z ln 10)", positive},
                   {"SNII_energy_fraction_sigma_n", required, "Without n_n: 1 / (n_n ln 10)", positive},
                   {"SNII_energy_fraction_delta_E_n", required,
                    "`Independent`: the factor Δ in the densest gas", non_negative},
                   {"SNII_energy_fraction_use_birth_density", required,
                    "Take n at birth, and not from the gas around the star"},
                   {"SNII_energy_fraction_use_birth_metallicity", required, "Likewise for Z"}}};
}
const Section supernovae_section("EAGLEFeedback", describe_supernovae);

double read_power(const SectionKeys& keys, char of) {
  const std::string power = fmt::format("SNII_energy_fraction_n_{}", of),
                    width = fmt::format("SNII_energy_fraction_sigma_{}", of);
  if (keys.has(power) && keys.has(width)) keys.refuse(width, fmt::format("Give either it or {}.", power));
  return keys.has(power) ? keys.real(power) : 1 / (std::numbers::ln10 * keys.real(width));
}

}  // namespace

Supernovae::Supernovae(const SectionKeys& keys, const Scales& scales)
    : receivers_(read_receivers(keys, "SNII_feedback_model")),
      energy_(scales.erg * keys.real("SNII_energy_erg")),
      heat_(scales.ionised_energy_per_kelvin * keys.real("SNII_delta_T_K")),
      function_(
          keys.choice<Function>("SNII_energy_fraction_function", {"EAGLE", "Separable", "Independent"})),
      least_fraction_(keys.real("SNII_energy_fraction_min")),
      most_fraction_(keys.real("SNII_energy_fraction_max")),
      metallicity_pivot_(keys.real("SNII_energy_fraction_Z_0")),
      density_pivot_(scales.hydrogen_per_cm3 * keys.real("SNII_energy_fraction_n_0_H_p_cm3")),
      metallicity_power_(read_power(keys, 'Z')),
      density_power_(read_power(keys, 'n')),
      density_boost_(function_ == Function::independent ? keys.real("SNII_energy_fraction_delta_E_n") : 1),
      uses_birth_density_(keys.flag("SNII_energy_fraction_use_birth_density")),
      uses_birth_metallicity_(keys.flag("SNII_energy_fraction_use_birth_metallicity")) {
  if (!keys.flag("SNII_sampled_delay")) delay_ = 1e9 * scales.year * keys.real("SNII_wind_delay_Gyr");
  if (most_fraction_ < least_fraction_)
    keys.refuse("SNII_energy_fraction_max", "It must not be below SNII_energy_fraction_min.");
}

double Supernovae::energy_fraction(double birth_density, double birth_metallicity,
                                   std::span<const engine::Neighbour> gas) const {
  double density = 0, metal_density = 0;
  for (const engine::Neighbour& one : gas) {
    density += one.mass * one.weight;
    metal_density += one.mass * one.weight * one.value;
  }
  const double metallicity = uses_birth_metallicity_ ? birth_metallicity : metal_density / density;
  const double poor = std::pow(std::max(metallicity, 1e-6) / metallicity_pivot_, -metallicity_power_);
  const double dense =
      std::pow((uses_birth_density_ ? birth_density : density) / density_pivot_, density_power_);
  const double range = most_fraction_ - least_fraction_;
  if (function_ == Function::eagle) return most_fraction_ - range / (1 + poor * dense);
  if (function_ == Function::separable) return most_fraction_ - range / ((1 + poor) * (1 + dense));
  return (most_fraction_ - range / (1 + poor)) * (density_boost_ - (density_boost_ - 1) / (1 + dense));
}

std::optional<Supernovae::Heating> Supernovae::explode(const StellarRef& star, double number,
                                                       std::span<const engine::Neighbour> gas) const {
  double mass = 0;
  for (const engine::Neighbour& one : gas) mass += one.mass;
  const double probability = number * energy_ / (heat_ * mass);
  const double events = probability > 1 ? probability * static_cast<double>(gas.size())
                                        : static_cast<double>(draw_binomial(star, gas.size(), probability));
  if (events == 0) return std::nullopt;
  return Heating{pick_receivers(receivers_, star, gas, 1).front(), events * heat_};
}

}  // namespace starling::galaxies
