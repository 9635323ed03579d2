#include "physics/hydro/keys.hpp"

#include "base/listed.hpp"
#include "particles/schema.hpp"

namespace starling::sph {
namespace {

KeySection describe_sph() {
  return KeySection{
      .note = "With `-s`.",
      .unread = {"max_ghost_iterations", "particle_splitting_log_extra_splits", "generate_random_ids"}};
}
const Section sph_section("SPH", describe_sph);
const Key courant_key("SPH:CFL_condition", required, "The Courant factor; typically 0.1", positive,
                      Restart::may_change);
const Key kernel_key(
    "SPH:kernel", "cubic-spline",
    "Or `quartic-spline`, `quintic-spline`, `wendland-C2`, `wendland-C4`, `wendland-C6`. With planetary "
    "materials and a `resolution_eta` above 1.4 the default is `wendland-C2`");
const Key gamma_key("SPH:adiabatic_index", "5/3", "The adiabatic index γ", Limits::above(1));
const Key mass_weighted_key("SPH:use_mass_weighted_num_ngb", "0",
                            "Count each neighbour by its mass over the particle's own");
const Key h_tolerance_key("SPH:h_tolerance", "1e-4", "The relative accuracy of smoothing lengths",
                          Limits::inside(0, 1), Restart::may_change);
const Key h_max_key("SPH:h_max", optional, "The largest smoothing length", positive, Restart::may_change);
const Key h_min_ratio_key("SPH:h_min_ratio", "0",
                          "With `-G`: the least support of a kernel over that of the softening",
                          non_negative);
const Key max_volume_change_key("SPH:max_volume_change", "1.4",
                                "The largest factor by which a kernel's volume may change in one step",
                                Limits::above(1), Restart::may_change);
const Key initial_temperature_key("SPH:initial_temperature", "0",
                                  "If above 0, it replaces the file's energies", non_negative);
const Key minimal_temperature_key("SPH:minimal_temperature", "0", "The temperature floor", non_negative);
const Key hydrogen_key("SPH:H_mass_fraction", "0.752", "For turning temperatures into energies", {0, 1});
const Key ionisation_key("SPH:H_ionization_temperature", "1e4",
                         "Above this temperature, the gas counts as ionised", non_negative);
const Key viscosity_key("SPH:viscosity_alpha", optional,
                        "The viscosity coefficient. SPHENIX starts from 0.1, `planetary` and `remix` keep "
                        "1.5, and the others 0.8",
                        non_negative);

// At eta = 0.748 a particle's own weight already fills its kernel, and no smoothing length can be found.
const Key eta_key("SPH:resolution_eta", required,
                  "The smoothing length over the particles' separation; typically 1.2348", {0.8, 4});
const Key scheme_key("SPH:scheme", "sphenix",
                     choice_among(schemes(), "With planetary materials the default is `planetary`"));
const Key eos_key("SPH:equation_of_state", optional,
                  choice_among(eos::kinds(), "Otherwise it follows from the section `EoS`"));

void read_temperatures(Parameters& parameters, const Units& units, HydroKeys& keys) {
  const PrimordialGas gas{keys.settings.gamma, parameters.real(hydrogen_key),
                          parameters.real(ionisation_key)};
  const double initial = parameters.real(initial_temperature_key);
  const double minimal = parameters.real(minimal_temperature_key);
  if (initial > 0 && initial < minimal)
    parameters.refuse(initial_temperature_key, "It must not be below SPH:minimal_temperature.");
  if (initial > 0) keys.initial_energy = gas.energy_at(initial, units);
  keys.settings.min_energy = gas.energy_at(minimal, units);
}

/// The last that the keys ask for, unless one is named.
const eos::Kind& choose_equation_of_state(Parameters& parameters) {
  const std::span kinds = eos::kinds();
  std::string_view implied;
  for (const eos::Kind* kind : kinds) {
    if (!parameters.has(eos_key) && kind->is_asked_for(parameters)) implied = kind->name;
  }
  return *kinds[parameters.choice(eos_key, names_of(kinds), implied)];
}

void check_combination(const Parameters& parameters, const HydroSettings& hydro, bool cosmological) {
  const Scheme& scheme = *hydro.scheme;
  if (cosmological && !hydro.eos->is_ideal)
    parameters.refuse(eos_key,
                      "A run with --cosmology needs an ideal gas, but the section EoS asks for another.");
  if (cosmological && scheme.evolves_density)
    parameters.refuse(scheme_key, "That scheme cannot run with --cosmology.");
  if (hydro.eos->has_materials ? scheme.needs_ideal_gas || scheme.has_switches
                               : !hydro.eos->is_ideal && scheme.needs_ideal_gas) {
    parameters.refuse(scheme_key, hydro.eos->has_materials
                                      ? "Planetary materials need planetary, remix or minimal."
                                      : "That scheme needs an ideal gas. Choose sphenix or minimal.");
  }
}

}  // namespace

HydroKeys read_hydro(Parameters& parameters, const Units& units, bool cosmological) {
  HydroKeys keys;
  HydroSettings& hydro = keys.settings;
  const eos::Kind& kind = choose_equation_of_state(parameters);
  hydro.scheme = schemes()[parameters.choice(scheme_key, names_of(schemes()), kind.scheme)];
  hydro.eta = parameters.single(eta_key);
  const std::size_t kernel = parameters.choice(
      kernel_key,
      {"cubic-spline", "quartic-spline", "quintic-spline", "wendland-c2", "wendland-c4", "wendland-c6"},
      kind.scheme == "planetary" && hydro.eta > 1.4F ? "wendland-c2" : "cubic-spline");
  hydro.kernel = make_kernel(static_cast<KernelName>(kernel), 3);
  hydro.mass_weighted = parameters.flag(mass_weighted_key);
  hydro.gamma = parameters.single(gamma_key);
  hydro.courant = parameters.single(courant_key);
  hydro.h_tolerance = parameters.single(h_tolerance_key);
  if (parameters.has(h_max_key)) hydro.h_max = parameters.real(h_max_key);
  hydro.min_support_ratio = parameters.single(h_min_ratio_key);
  hydro.max_volume_change = parameters.single(max_volume_change_key);
  hydro.max_log_volume_change = std::log(hydro.max_volume_change);
  hydro.viscosity = parameters.single(viscosity_key, {}, hydro.scheme->viscosity);
  if (hydro.scheme->read_keys != nullptr) hydro.scheme->read_keys(parameters, hydro);
  read_temperatures(parameters, units, keys);
  hydro.eos = kind.read(parameters, units, hydro.gamma);
  check_combination(parameters, hydro, cosmological);
  if (hydro.eos->fixed_energy) {
    keys.initial_energy = hydro.eos->fixed_energy;
    hydro.min_energy = 0;
  }
  return keys;
}

void declare_fields(HydroSettings& hydro, Schema& schema) {
  if (hydro.scheme->declare_fields != nullptr) hydro.scheme->declare_fields(hydro, schema);
  hydro.eos_places = hydro.eos->declare_fields(schema);
  if (hydro.scheme->has_switches) return;
  schema.add({.name = "ViscosityAlphas",
              .meaning = "The constant viscosity coefficient",
              .initial = hydro.viscosity,
              .output = false,
              .member = &GasParticle::viscosity});
}

}  // namespace starling::sph
