#include "io/snapshot/physics.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <utility>

#include "io/star_kernel.hpp"
#include "time/cosmology.hpp"

namespace starling::io {
namespace {

using hdf5::Node;
using Values = std::initializer_list<std::pair<const char*, double>>;
using std::numbers::pi;

/// No run depends on these, but readers look for them.
constexpr std::array other_constants{
    constants::stefan_boltzmann,
    Constant{"planck_h", 6.62607015e-27, {1, 2, -1}},
    Constant{"planck_hbar", 6.62607015e-27 / (2 * pi), {1, 2, -1}},
    Constant{"avogadro_number", 6.02214076e23, {}},
    Constant{"thomson_cross_section", 6.6524587321e-25, {0, 2, 0}},
    Constant{"electron_charge", 1.602176634e-19, {0, 0, 1, 1}},
    Constant{"electron_volt", 1.602176634e-12, {1, 2, -2}},
    Constant{"electron_mass", 9.1093837015e-28, dimensions::mass},
    Constant{"astronomical_unit", 1.495978707e13, dimensions::length},
    Constant{"earth_mass", 5.97217e27, dimensions::mass},
};

void write_constants(Node group, const RunInfo& run) {
  Node in_cgs = group.add_group("CGS");
  Node internal = group.add_group("InternalUnits");
  const auto write = [&](Constant constant) {
    const bool is_newton = constant.name == constants::newton.name;
    if (is_newton) constant.in_cgs = run.newton * run.units.to(cgs, constant.dimension);
    in_cgs.set(std::string(constant.name), constant.in_cgs);
    internal.set(std::string(constant.name), is_newton ? run.newton : constant.in(run.units));
  };
  for (const Constant& constant : constants::all) write(constant);
  for (const Constant& constant : other_constants) write(constant);
}

double photons_of(const CosmologySettings& cosmology) {
  return cosmology.radiation / (1 + cosmology.neutrino_to_photon_density());
}

/// In kelvin, of a black body with today's density of photons: rho c^2 = 4 sigma T^4 / c.
double radiation_temperature(const CosmologySettings& cosmology, const Units& units) {
  const double density = photons_of(cosmology) * cosmology.critical_density * units.to(cgs, {1, -3, 0});
  return std::pow(
      density * std::pow(constants::light_speed.in_cgs, 3) / (4 * constants::stefan_boltzmann.in_cgs), 0.25);
}

/// Bryan & Norman (1998), equation 6, for matter's share of the critical density at the time.
double virial_overdensity(double matter_share) {
  const double x = matter_share - 1;
  return 18 * pi * pi + 82 * x - 39 * x * x;
}

/// A run without cosmology has the group too, as a universe that is empty and at rest.
void write_cosmology(Node group, const RunInfo& run, double a) {
  const bool expands = run.cosmology.has_value();
  const CosmologySettings c = run.cosmology.value_or(CosmologySettings{});
  const double matter = c.cdm + c.baryons;
  const double volume = a * a * a;
  const double squared_rate = expands ? time::squared_expansion_rate(c, a) : 0;
  const double kelvin = radiation_temperature(c, run.units);
  const auto age = [&](double at) { return expands ? time::age(c, at) : 0; };

  group.set("Cosmological run", expands ? 1 : 0);
  group.set("N_nu", 0);
  for (const auto& [name, value] :
       Values{{"Scale-factor", a},
              {"Redshift", 1 / a - 1},
              {"a_beg", expands ? run.time.begin : 1},
              {"a_end", expands ? run.time.end : 1},
              {"h", c.h},
              {"w", c.w_0 + c.w_a * (1 - a)},
              {"w_0", c.w_0},
              {"w_a", c.w_a},
              {"Omega_m", matter},
              {"Omega_b", c.baryons},
              {"Omega_cdm", c.cdm},
              {"Omega_lambda", c.lambda},
              {"Omega_r", c.radiation},
              {"Omega_g", photons_of(c)},
              {"Omega_ur", c.radiation - photons_of(c)},
              {"N_ur", c.massless_neutrinos},
              {"N_eff", c.massless_neutrinos},
              {"Omega_k", expands ? 1 - matter - c.lambda - c.radiation : 0},
              {"T_CMB_0 [K]", kelvin},
              {"Virial overdensity (BN98)",
               expands ? virial_overdensity(matter / (volume * squared_rate)) : 0}}) {
    group.set(name, value);
  }
  for (const char* name : {"Omega_nu", "Omega_nu_0", "deg_nu_tot", "T_nu_0 [eV]"}) {
    group.set(name, 0.0);
  }
  for (const auto& [name, value] : Values{{"H0", c.hubble},
                                          {"H", c.hubble * std::sqrt(squared_rate)},
                                          {"Hubble time", expands ? 1 / c.hubble : 0},
                                          {"Critical density", c.critical_density * squared_rate},
                                          {"Critical density at redshift zero", c.critical_density},
                                          {"Mean matter density", c.critical_density * matter / volume},
                                          {"Mean baryonic density", c.critical_density * c.baryons / volume},
                                          {"T_CMB_0", kelvin / run.units.temperature},
                                          {"T_nu_0", 0},
                                          {"time_beg", age(run.time.begin)},
                                          {"time_end", age(run.time.end)},
                                          {"Universe age", age(a)},
                                          {"Lookback time", age(1) - age(a)}}) {
    group.set(fmt::format("{} [internal units]", name), value);
  }
}

void write_kernel(Node& group, const Kernel& kernel, float eta, double h_max) {
  group.set_text("Kernel function", title_of(kernel.name));
  group.set("Kernel eta", eta);
  group.set("Kernel gamma", kernel.support_ratio);
  group.set("Kernel target N_ngb", neighbour_count(kernel, eta));
  group.set("Maximal smoothing length [internal units]", h_max);
}

/// The schemes without switches keep one viscosity, and conduct no heat.
void write_dissipation(Node& group, const HydroSettings& hydro) {
  const bool switched = hydro.scheme->has_switches;
  group.set_text("Viscosity Model",
                 switched ? "Switch after Cullen & Dehnen (2010)" : "Constant, with Balsara's (1995) factor");
  group.set("Alpha viscosity", hydro.viscosity);
  group.set("Beta viscosity", hydro.scheme->beta);
  group.set("Alpha viscosity (min)", switched ? hydro.viscosity_min : hydro.viscosity);
  group.set("Alpha viscosity (max)", switched ? hydro.viscosity_max : hydro.viscosity);
  group.set("Viscosity decay length [internal units]", switched ? hydro.viscosity_length : 0);
  group.set_text("Thermal Conductivity Model", switched ? "Switch after Price (2008)" : "None");
  group.set("Diffusion alpha", switched ? hydro.conduction : 0);
  group.set("Diffusion alpha (min)", switched ? hydro.conduction_min : 0);
  group.set("Diffusion alpha (max)", switched ? hydro.conduction_max : 0);
  group.set("Diffusion beta", switched ? hydro.conduction_beta : 0);
}

/// What turns energies into temperatures.
void write_composition(Node& group, const RunInfo& run, const HydroSettings& hydro) {
  const auto given = [&](const char* key) { return used_number(run, key).value_or(0); };
  const PrimordialGas gas{hydro.gamma, given("SPH:H_mass_fraction"), given("SPH:H_ionization_temperature")};
  const double initial = given("SPH:initial_temperature");
  for (const auto& [name, value] :
       Values{{"Hydrogen mass fraction", gas.hydrogen_fraction},
              {"Hydrogen ionization transition temperature", gas.ionisation_temperature},
              {"Initial temperature", initial},
              {"Minimal temperature", given("SPH:minimal_temperature")},
              {"Initial energy per unit mass [internal units]", gas.energy_at(initial, run.units)},
              {"Minimal energy per unit mass [internal units]", hydro.min_energy}}) {
    group.set(name, value);
  }
}

void write_hydro(Node& group, const RunInfo& run, const HydroSettings& hydro) {
  group.set_text("Scheme", hydro.scheme->title);
  group.set_text("Equation of state", hydro.eos->title);
  group.set_text("Neighbour number definition", hydro.mass_weighted ? "mass-weighted" : "unweighted");
  group.set("Dimension", hydro.kernel.dimension);
  group.set("Adiabatic index", hydro.gamma);
  write_kernel(group, hydro.kernel, hydro.eta, hydro.h_max);
  const float spread = hydro.kernel.to_dimension(1 + hydro.h_tolerance) - 1;
  group.set("Kernel delta N_ngb", spread * neighbour_count(hydro.kernel, hydro.eta));
  group.set("Smoothing length tolerance", hydro.h_tolerance);
  group.set("CFL parameter", hydro.courant);
  group.set("Volume max change time-step", hydro.max_volume_change);
  write_dissipation(group, hydro);
  write_composition(group, run, hydro);
}

void write_gravity(Node group, const GravitySettings& gravity) {
  group.set_text("Scheme", "Fast multipole method");
  group.set_text("Softening style", "Wendland-C2");
  group.set("Time integration eta", gravity.eta);
  group.set("Opening angle", gravity.theta);
  const auto write_softening = [&](std::string_view kind, double softening, std::string_view gap) {
    if (std::isinf(softening)) softening = 0;  // The run has no such particles.
    group.set(fmt::format("{} softening length (Plummer equivalent){}[internal units]", kind, gap),
              softening);
    group.set(fmt::format("{} softening length{}[internal units]", kind, gap), softening_support * softening);
  };
  // The format has two spaces in half of these names. Each is written both ways.
  for (const std::string_view gap : {" ", "  "}) {
    write_softening("Comoving DM", gravity.dark_softening, gap);
    write_softening("Comoving baryon", gravity.gas_softening, gap);
    write_softening("Maximal physical DM", gravity.max_dark_softening, gap);
    write_softening("Maximal physical baryon", gravity.max_gas_softening, gap);
  }
  group.set("Mesh size", gravity.mesh_side);
  group.set("Mesh a_smooth", gravity.split_scale);
  group.set("Mesh r_cut_max ratio", gravity.cut);
}

}  // namespace

std::string_view title_of(KernelName kernel) {
  constexpr std::array titles{"Cubic spline (M4)", "Quartic spline (M5)", "Quintic spline (M6)",
                              "Wendland C2",       "Wendland C4",         "Wendland C6"};
  return titles.at(static_cast<std::size_t>(kernel));
}

std::optional<double> used_number(const RunInfo& run, const std::string& key) {
  const auto found = run.used.find(key);
  return found == run.used.end() ? std::nullopt : to_number(found->second);
}

float neighbour_count(const Kernel& kernel, float eta) {
  constexpr std::array unit_balls{2.0F, std::numbers::pi_v<float>, 4 * std::numbers::pi_v<float> / 3};
  return unit_balls.at(kernel.dimension - 1) * kernel.to_dimension(kernel.support_ratio * eta);
}

void write_physics(Node& file, const RunInfo& run, double scale_factor) {
  write_constants(file.add_group("PhysicalConstants"), run);
  write_cosmology(file.add_group("Cosmology"), run, scale_factor);
  if (run.gravity) write_gravity(file.add_group("GravityScheme"), *run.gravity);
  if (run.stars) {
    const StarKernel stars = StarKernel::of(run);
    Node group = file.add_group("StarsScheme");
    write_kernel(group, stars.kernel, stars.eta, stars.h_max);
  }

  // yt needs these two groups in every run.
  Node subgrid = file.add_group("SubgridScheme");
  Node named = subgrid.add_group("NamedColumns");
  for (const Field& field : run.schema.fields()) {
    if (field.form == Form::columns) named.add_strings(field.name, field.column_names);
  }
  std::map models = run.models;
  for (const char* name : {"Cooling", "Chemistry"}) models.emplace(name, "None");
  for (const auto& [name, model] : models) subgrid.set_text(name + " Model", model);
  Node hydro = file.add_group("HydroScheme");
  if (run.hydro) write_hydro(hydro, run, *run.hydro);
}

}  // namespace starling::io
