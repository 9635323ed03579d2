#include "galaxies/black_holes/heating.hpp"

#include <cmath>
#include <limits>

namespace starling::galaxies {
namespace {

KeySection describe_agn_heating() {
  return {
      .unread = {"AGN_use_adaptive_energy_reservoir_threshold", "AGN_nheat_*"},
      .keys = {
          {"coupling_efficiency", required, "The share of the radiated energy that heats the gas", {0, 1}},
          {"AGN_feedback_model", required, receivers_meaning},
          {"AGN_delta_T_K", required, "The rise in temperature of one event", positive},
          {"AGN_num_ngb_to_heat", required, "The reservoir is spent once it has enough for so many events",
           positive},
          {"AGN_use_deterministic_feedback", required, "With 0, the number of events is drawn at random"},
          {"minimum_timestep_Myr", optional, "Steps are as short as the time between outbursts, down to this",
           positive},
          {"use_variable_delta_T", "0", "The rise in temperature goes with a power of the mass"},
          {"AGN_delta_T_mass_norm", required, "With that: its value at the next mass, in K", positive},
          {"AGN_delta_T_mass_reference", required, "That mass, in M☉", positive},
          {"AGN_delta_T_mass_exponent", required, "The power"},
          {"AGN_delta_T_min", required, "Its least value", positive},
          {"AGN_delta_T_max", required, "Its highest", positive},
          {"AGN_use_nheat_with_fixed_dT", required,
           "The reservoir's threshold still follows `AGN_delta_T_K`"},
          {"AGN_with_locally_adaptive_delta_T", required, "It is also at least the next two multiples"},
          {"AGN_delta_T_crit_factor", required, "Of the temperature below which the heat would be radiated",
           non_negative},
          {"AGN_delta_T_background_factor", required, "Of the temperature of the gas", non_negative}}};
}
const Section agn_heating_section("EAGLEAGN", describe_agn_heating);

}  // namespace

AgnHeating::AgnHeating(const SectionKeys& keys, const Scales& scales)
    : scales_(scales),
      receivers_(read_receivers(keys, "AGN_feedback_model")),
      coupling_(keys.real("coupling_efficiency")),
      fixed_heat_(scales.ionised_energy_per_kelvin * keys.real("AGN_delta_T_K")),
      least_receivers_(keys.real("AGN_num_ngb_to_heat")),
      least_step_(1e6 * scales.year *
                  keys.real_or("minimum_timestep_Myr", std::numeric_limits<double>::infinity())),
      is_deterministic_(keys.flag("AGN_use_deterministic_feedback")) {
  if (!keys.flag("use_variable_delta_T")) return;
  variable_ = {.norm = keys.real("AGN_delta_T_mass_norm"),
               .pivot = scales.solar_mass * keys.real("AGN_delta_T_mass_reference"),
               .power = keys.real("AGN_delta_T_mass_exponent"),
               .least = keys.real("AGN_delta_T_min"),
               .most = keys.real("AGN_delta_T_max"),
               .has_fixed_threshold = keys.flag("AGN_use_nheat_with_fixed_dT")};
  if (!keys.flag("AGN_with_locally_adaptive_delta_T")) return;
  variable_->critical_factor = keys.real("AGN_delta_T_crit_factor");
  variable_->background_factor = keys.real("AGN_delta_T_background_factor");
}

// The critical temperature is that of Dalla Vecchia & Schaye (2012).
double AgnHeating::heat(double mass, const AmbientGas& ambient, std::size_t neighbours) const {
  if (!variable_) return fixed_heat_;
  const double atoms = ambient.density / (10 * scales_.hydrogen_per_cm3);
  const double critical = 3.162e7 * std::cbrt(atoms * atoms * ambient.mass /
                                              (1e6 * scales_.solar_mass * static_cast<double>(neighbours)));
  const double rise = std::max(
      {variable_->norm * std::pow(mass / variable_->pivot, variable_->power),
       variable_->critical_factor * critical,
       variable_->background_factor * ambient.energy / scales_.ionised_energy_per_kelvin, variable_->least});
  return scales_.ionised_energy_per_kelvin * std::min(rise, variable_->most);
}

double AgnHeating::longest_step(double heat, double mean_mass, double power) const {
  return std::max(least_receivers_ * heat * mean_mass / power, least_step_);
}

std::vector<double> AgnHeating::spend(const StellarRef& hole, double reservoir, double heat,
                                      std::span<const engine::Neighbour> gas) const {
  constexpr std::size_t most_receivers = 50;
  std::vector<double> heats(gas.size());
  double mass = 0;
  for (const engine::Neighbour& one : gas) mass += one.mass;
  const double mean_mass = mass / static_cast<double>(gas.size());
  const double threshold =
      least_receivers_ * mean_mass * (variable_ && variable_->has_fixed_threshold ? fixed_heat_ : heat);
  if (gas.empty() || reservoir <= threshold) return heats;

  const double probability = reservoir / (heat * mass);
  const double events = is_deterministic_ || probability >= 1
                            ? std::floor(reservoir / (heat * mean_mass))
                            : static_cast<double>(draw_binomial(hole, gas.size(), probability));
  const double count = std::min(events, static_cast<double>(std::min(most_receivers, gas.size())));
  for (const std::size_t i : pick_receivers(receivers_, hole, gas, static_cast<std::size_t>(count)))
    heats[i] += heat * events / count;
  return heats;
}

}  // namespace starling::galaxies
