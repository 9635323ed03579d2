#include "galaxies/galaxies.hpp"

#include "base/error.hpp"
#include "galaxies/parts.hpp"

namespace starling::galaxies {
namespace {

/// A section that shows which of SWIFT's other models a file is for.
void refuse_other_model(const Context& context, bool is_asked_for, std::string_view flag,
                        std::string_view ours, std::initializer_list<std::string_view> others) {
  if (!is_asked_for || context.parameters.has_section(ours)) return;
  for (const std::string_view other : others) {
    if (context.parameters.has_section(other))
      throw InputError(
          "{} with the section {} asks for a model that Starling does not have. It has that of {}.", flag,
          other, ours);
  }
  throw InputError("{} needs the section {} in the parameter file.", flag, ours);
}

/// Scripts read these whichever parts a run has.
void add_idle_tracers(const Context& context) {
  const auto add = [&](const char* name, Dimension dimension, bool is_count) {
    std::ignore =
        context.add({.name = name,
                     .meaning = "Zero, in a run without this process",
                     .dimension = dimension,
                     .is_integer = is_count,
                     .species = context.baryons(),
                     .stellar_type = Type::star,
                     .compute = [](const Sighting& /*particle*/, Columns& values) { values[0] = 0; },
                     .is_stored = false});
  };
  if (!context.switches.black_holes) add("HeatedByAGNFeedback", {}, true);
  if (context.switches.feedback) return;
  add("HeatedBySNIIFeedback", {}, true);
  for (const char* name : {"MassesFromSNII", "MassesFromSNIa", "MassesFromAGB"})
    add(name, dimensions::mass, false);
}

}  // namespace

Scales::Scales(Parameters& parameters, const io::RunInfo& run)
    : gamma(run.hydro->gamma),
      newton(run.newton),
      light_speed(constants::light_speed.in(run.units)),
      proton_mass(constants::proton_mass.in(run.units)),
      solar_mass(constants::solar_mass.in(run.units)),
      parsec(constants::parsec.in(run.units)),
      year(constants::year.in(run.units)),
      kilometre_per_second(1e5 * cgs.to(run.units, dimensions::velocity)),
      erg(cgs.to(run.units, dimensions::energy)),
      kelvin(1 / run.units.temperature),
      mean_baryon_density(run.cosmology ? run.cosmology->baryons * run.cosmology->critical_density : 0),
      hydrogen_fraction(parameters.real("SPH:H_mass_fraction")),
      ionisation_temperature(parameters.real("SPH:H_ionization_temperature") / kelvin),
      density_in_cgs(run.units.to(cgs, dimensions::density)),
      energy_in_cgs(run.units.to(cgs, dimensions::specific_energy)),
      time_in_cgs(run.units.time) {
  hydrogen_per_cm3 = constants::proton_mass.in_cgs / hydrogen_fraction / density_in_cgs;
  neutral_energy_per_kelvin =
      PrimordialGas{gamma, hydrogen_fraction, 2 * kelvin}.energy_at(kelvin, run.units);
  ionised_energy_per_kelvin = PrimordialGas{gamma, hydrogen_fraction, 0}.energy_at(kelvin, run.units);
}

void add_physics(const Switches& switches, Parameters& parameters, io::RunInfo& run, engine::StepPlan& plan,
                 Warnings& warnings) {
  const Context context{switches, parameters, run, plan, warnings, Scales(parameters, run)};
  refuse_other_model(context, switches.star_formation, "--star-formation", "EAGLEStarFormation",
                     {"GEARStarFormation", "QLAStarFormation"});
  refuse_other_model(context, switches.feedback, "--feedback", "EAGLEFeedback",
                     {"GEARFeedback", "AGORAFeedback"});
  refuse_other_model(context, switches.black_holes, "--black-holes", "EAGLEAGN", {"SPINJETAGN"});
  if (switches.any() && !run.hydro->eos->is_ideal)
    parameters.refuse("SPH:equation_of_state",
                      "Cooling and galaxy formation need an ideal gas, but the section EoS asks for another. "
                      "Set it to ideal-gas.");

  const CoolingKind kind = choose_cooling(context);
  const bool has_chemistry = switches.has_stellar() || kind >= CoolingKind::wiersma;
  if (has_chemistry || parameters.has("SPH:entropy_floor")) add_entropy_floor(context);
  add_splitting(context);
  if (!switches.any()) return;

  const std::optional chemistry = has_chemistry ? std::optional(add_chemistry(context)) : std::nullopt;
  if (switches.star_formation) {
    plan.star_formation_rate = context.add(
        {.name = "StarFormationRates",
         .meaning = "If negative, minus the time or the scale factor at which the gas stopped forming stars",
         .dimension = dimensions::mass_rate,
         .on_split = OnSplit::half_if_positive});
  }
  const Thermometer thermometer = add_cooling(context, kind, chemistry);
  if (!switches.has_stellar()) return;
  const StarFields stars = add_star_fields(context);
  if (switches.star_formation) add_star_formation(context, *chemistry, thermometer, stars);
  if (run.stars) add_stars(context, *chemistry, stars);
  if (switches.black_holes) add_black_holes(context, *chemistry, stars.smoothing_length);
  add_idle_tracers(context);
}

}  // namespace starling::galaxies
