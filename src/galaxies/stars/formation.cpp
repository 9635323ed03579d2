// Turns gas into stars at random, at the rate of Schaye & Dalla Vecchia (2008) or of Schmidt's law.
#include <cmath>
#include <limits>
#include <numbers>

#include "galaxies/parts.hpp"

namespace starling::galaxies {
namespace {

KeySection describe_star_formation() {
  return {
      .note = "With `-F`: see [Star formation](galaxies.md#star-formation).",
      .keys = {
          {"SF_threshold", required, "`Zdep`, or `Subgrid` with `PS2020Cooling`"},
          {"min_over_density", required, "With `-c`: the least density over the mean of the baryons",
           non_negative},
          {"threshold_norm_H_p_cm3", required, "`Zdep`: the least density, at the metallicity Z₀",
           non_negative},
          {"threshold_Z0", required, "`Zdep`: that metallicity", positive},
          {"threshold_slope", required, "`Zdep`: the power of Z / Z₀ in the least density"},
          {"threshold_max_density_H_p_cm3", required, "`Zdep`: the most that it can be", non_negative},
          {"EOS_entropy_margin_dex", optional,
           "`Zdep`: the gas must be within so many decades of the entropy floor"},
          {"threshold_temperature1_K", required, "`Subgrid`: all gas below this temperature forms stars",
           non_negative},
          {"threshold_temperature2_K", required, "`Subgrid`: so does dense gas below this one", non_negative},
          {"threshold_number_density_H_p_cm3", required, "`Subgrid`: the density that this needs",
           non_negative},
          {"SF_model", required, "`PressureLaw` or `SchmidtLaw`"},
          {"KS_normalisation", required,
           "`PressureLaw`: the Kennicutt–Schmidt law's factor, in M☉ kpc⁻² yr⁻¹", non_negative},
          {"KS_exponent", required, "`PressureLaw`: its power"},
          {"KS_high_density_threshold_H_p_cm3", required,
           "`PressureLaw`: the density from which the next power holds", positive},
          {"KS_high_density_exponent", required, "`PressureLaw`: that power"},
          {"gas_fraction", "1", "`PressureLaw`: the share of gas in the disc's mass", positive},
          {"star_formation_efficiency", required,
           "`SchmidtLaw`: the share that becomes stars in a free-fall time", non_negative},
          {"density_direct_H_p_cm3", optional, "Denser gas becomes a star at once", positive},
          {"num_of_stars_per_gas_particle", "1", "Must be 1", {1, 1}}}};
}
const Section star_formation_section("EAGLEStarFormation", describe_star_formation);

constexpr double unlimited = std::numeric_limits<double>::infinity();

using Threshold = std::function<bool(const GasRef&, double density)>;

/// The rate for each unit of mass.
using Law = std::function<double(const GasRef&, double density)>;

/// Schaye (2004).
Threshold metallicity_threshold(const SectionKeys& keys, const Context& context, const Chemistry& chemistry) {
  const double unit = context.scales.hydrogen_per_cm3, norm = unit * keys.real("threshold_norm_H_p_cm3");
  const double pivot = keys.real("threshold_Z0"), slope = keys.real("threshold_slope");
  const double most = unit * keys.real("threshold_max_density_H_p_cm3");
  const double margin = std::pow(10, keys.real_or("EOS_entropy_margin_dex", unlimited));
  if (margin < unlimited && !context.run.models.contains("Entropy floor"))
    keys.refuse("EOS_entropy_margin_dex",
                "Without the section EAGLEEntropyFloor, no gas could be that near it.");
  return [=](const GasRef& gas, double density) {
    if (margin < unlimited && gas.energy() >= margin * gas.entropy_floor()) return false;
    const double metallicity = gas.get(chemistry.smoothed_metals);
    return density >= most || (metallicity > 0 && density >= norm * std::pow(metallicity / pivot, slope));
  };
}

Threshold subgrid_threshold(const SectionKeys& keys, const Scales& scales, const Chemistry& chemistry,
                            const Thermometer& thermometer) {
  if (!thermometer.subgrid_density)
    keys.refuse("SF_threshold", "That needs --cooling with the section PS2020Cooling.");
  const double cold = scales.kelvin * keys.real("threshold_temperature1_K"),
               warm = scales.kelvin * keys.real("threshold_temperature2_K");
  const double dense =
      scales.hydrogen_fraction * scales.hydrogen_per_cm3 * keys.real("threshold_number_density_H_p_cm3");
  return [=](const GasRef& gas, double /*density*/) {
    const double temperature = gas.get(*thermometer.subgrid_temperature);
    return temperature < cold ||
           (temperature < warm &&
            gas.get(*thermometer.subgrid_density) * gas.get(chemistry.smoothed_elements, hydrogen) > dense);
  };
}

/// The two powers meet at the pressure that the entropy floor has at their threshold.
Law pressure_law(const SectionKeys& keys, const Context& context) {
  const Scales& scales = context.scales;
  const double column = scales.solar_mass / (scales.parsec * scales.parsec);
  const double pivot = scales.newton * column * column / (scales.gamma * keys.real("gas_fraction"));
  const double norm = keys.real("KS_normalisation") / (1e6 * scales.year);
  const double power = (keys.real("KS_exponent") - 1) / 2,
               high_power = (keys.real("KS_high_density_exponent") - 1) / 2;
  const double high_density = keys.real("KS_high_density_threshold_H_p_cm3") * scales.hydrogen_per_cm3;
  const double joint = floor_pressure(*context.run.hydro, high_density);
  if (joint == 0 && power != high_power)
    keys.refuse("KS_high_density_exponent",
                "Without an entropy floor at its threshold, it must equal KS_exponent.");
  const double high_norm = norm * std::pow(joint / pivot, power - high_power), gamma = scales.gamma;
  return [=](const GasRef& gas, double density) {
    const double pressure = (gamma - 1) * density * gas.energy() / pivot;
    return density < high_density ? norm * std::pow(pressure, power)
                                  : high_norm * std::pow(pressure, high_power);
  };
}

Law schmidt_law(const SectionKeys& keys, const Scales& scales) {
  const double factor =
      keys.real("star_formation_efficiency") * std::sqrt(32 * scales.newton / (3 * std::numbers::pi));
  return [=](const GasRef& /*gas*/, double density) { return factor * std::sqrt(density); };
}

}  // namespace

void add_star_formation(const Context& context, const Chemistry& chemistry, const Thermometer& thermometer,
                        const StarFields& stars) {
  const SectionKeys keys = context.section("EAGLEStarFormation");
  const Scales scales = context.scales;
  const Threshold passes = keys.choice<bool>("SF_threshold", {"Zdep", "Subgrid"})
                               ? subgrid_threshold(keys, scales, chemistry, thermometer)
                               : metallicity_threshold(keys, context, chemistry);
  const Law law = keys.choice<bool>("SF_model", {"PressureLaw", "SchmidtLaw"}) ? schmidt_law(keys, scales)
                                                                               : pressure_law(keys, context);
  const double least = keys.real("min_over_density") * scales.mean_baryon_density;
  const double direct =
      keys.real_or("density_direct_H_p_cm3", unlimited) * scales.hydrogen_per_cm3 * scales.hydrogen_fraction;
  context.parameters.real(keys.key("num_of_stars_per_gas_particle"));

  const FieldId rate = *context.plan.star_formation_rate;
  engine::Access access{
      .name = "star formation", .reads = chemistry.all(), .writes = joined(stars.all(), {rate})};
  if (thermometer.subgrid_density)
    access.reads = joined(access.reads, {*thermometer.subgrid_temperature, *thermometer.subgrid_density});
  const auto act = [=](GasRef& gas) {
    const Moment& moment = gas.moment();
    const double density = gas.density(), dt = gas.dt(), a = moment.scale_factor;
    if (density * a * a * a < least || !passes(gas, density)) {
      if (gas.get(rate) > 0) gas.set(rate, -std::abs(moment.date));
      return;
    }
    const double per_mass = density > direct && dt > 0 ? 1 / dt : law(gas, density);
    gas.set(rate, gas.mass() * per_mass);
    gas.count_star_formation(gas.mass() * per_mass);
    if (gas.random() >= per_mass * dt) return;

    const GasSample sample{scales.density_in_cgs * density, gas.values(chemistry.smoothed_elements)};
    StellarRef star = gas.become(Type::star);
    star.set(stars.smoothing_length, gas.smoothing_length());
    star.set(stars.initial_mass, gas.mass());
    star.set(stars.birth_date, moment.date);
    star.set(stars.birth_time, moment.time);
    star.set(stars.birth_density, density);
    star.set(stars.birth_temperature,
             scales.kelvin * thermometer.model->temperature(sample, scales.energy_in_cgs * gas.energy()));
    star.set(stars.evolved_age, 0);
  };
  context.plan.for_active(std::move(access), act, /*acts_at_start=*/true);
  context.run.models["Star Formation"] = "EAGLE";
}

}  // namespace starling::galaxies
