#include "io/snapshot/header.hpp"

#include <fmt/chrono.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <numbers>

#include "time/cosmology.hpp"

namespace starling::io {
namespace {

using hdf5::Node;

/// Readers know the format by `Code`, so that names the format, and `Generator` the program.
void sign(Node& group) {
  group.set_text("Code", "SWIFT");
  group.set_text("Generator", "Starling");
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

/// An entry for each particle type of the format.
template <class T, class Value>
std::vector<T> by_type(Value value) {
  std::vector<T> entries(type_names.size());
  for (std::size_t type = 0; type < entries.size(); ++type) entries[type] = static_cast<T>(value(type));
  return entries;
}

void write_header(Node header, const RunInfo& run, const Units& units, const Census& census) {
  const double to_length = run.units.to(units, dimensions::length);
  const double to_time = run.units.to(units, dimensions::time);
  const auto count = [&](std::size_t type) { return census.counts.at(type); };
  const auto mean_mass = [&](std::size_t type) {
    return census.mean_masses.at(type) * run.units.to(units, dimensions::mass);
  };

  sign(header);
  header.set("FormatVersion", snapshot_format_version);
  header.set("BoxSize", run.simulation_box.size * to_length);
  header.set("Shift", run.shift * to_length);
  header.set("Time", census.time * to_time);
  header.set("Redshift", 1 / census.scale_factor - 1);
  header.set("Scale-factor", census.scale_factor);
  header.set("TimeBase_dt", run.cosmology ? 0 : std::ldexp(run.time.end - run.time.begin, -57) * to_time);
  header.set("TimeBase_dloga", run.cosmology ? std::ldexp(std::log(run.time.end / run.time.begin), -57) : 0);
  header.set("Dimension", run.simulation_box.dimension);

  header.set("NumPartTypes", static_cast<int>(type_names.size()));
  header.add_strings("PartTypeNames", type_names);
  header.set("CanHaveTypes", by_type<int>([&](std::size_t type) { return count(type) > 0; }));
  header.set("NumPart_Total", by_type<std::uint32_t>(count));
  header.set("NumPart_Total_HighWord",
             by_type<std::uint32_t>([&](std::size_t type) { return count(type) >> 32U; }));
  header.set("NumPart_ThisFile",
             by_type<std::int64_t>([&](std::size_t type) { return census.in_file.at(type); }));
  header.set("TotalNumberOfParticles", by_type<std::int64_t>(count));
  header.set("MassTable", std::vector<double>(type_names.size()));
  header.set("InitialMassTable", by_type<double>(mean_mass));
  header.set("Flag_Entropy_ICs", std::vector<std::uint32_t>(type_names.size()));

  header.set("NumFilesPerSnapshot", census.files);
  header.set("ThisFile", census.file);
  header.set("Virtual", census.is_virtual ? 1 : 0);
  const bool is_sample = std::ranges::min(census.fractions) < 1;
  if (is_sample)
    header.set("SubSampleFractions",
               by_type<float>([&](std::size_t type) { return census.fractions.at(type); }));
  header.set_text("OutputType", is_sample ? "SubSampled" : "FullVolume");
  header.set_text("SelectOutput", census.selection);
  header.set_text("RunName", run.name);
  header.set_text("SnapshotDate", fmt::format("{:%H:%M:%S %Y-%m-%d} UTC", fmt::gmtime(std::time(nullptr))));
  header.set_text("System", host_name());
}

void write_code(Node code) {
  sign(code);
  for (const char* name : {"Code Version", "Git Revision", "Git Branch", "Git Date"}) {
    code.set_text(name, fmt::format("Starling {}", version));
  }
  code.set_text("Compiler Version", __VERSION__);
}

void write_units(Node group, const Units& units) {
  for (const BaseUnit& unit : base_units) group.set(std::string(unit.attribute), units.*unit.size);
}

void write_constants(Node group, const RunInfo& run) {
  Node in_cgs = group.add_group("CGS");
  Node internal = group.add_group("InternalUnits");
  for (Constant constant : constants::all) {
    const bool is_newton = constant.name == constants::newton.name;
    if (is_newton) constant.in_cgs = run.newton * run.units.to(cgs, constant.dimension);
    in_cgs.set(std::string(constant.name), constant.in_cgs);
    internal.set(std::string(constant.name), is_newton ? run.newton : constant.in(run.units));
  }
}

/// A run without cosmology has the group too, as a universe that is empty and at rest.
void write_cosmology(Node group, const RunInfo& run, double a) {
  const bool expands = run.cosmology.has_value();
  const CosmologySettings c = run.cosmology.value_or(CosmologySettings{});
  const double matter = c.cdm + c.baryons;
  const double squared_rate = expands ? time::squared_expansion_rate(c, a) : 0;
  const auto age = [&](double at) { return expands ? time::age(c, at) : 0; };
  using Values = std::initializer_list<std::pair<const char*, double>>;

  group.set("Cosmological run", expands ? 1 : 0);
  group.set("N_nu", 0);
  for (const auto& [name, value] : Values{{"Scale-factor", a},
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
                                          {"Omega_k", expands ? 1 - matter - c.lambda - c.radiation : 0}}) {
    group.set(name, value);
  }
  for (const char* name : {"N_eff", "N_ur", "T_CMB_0 [K]", "Omega_g", "Omega_ur", "Omega_nu", "Omega_nu_0"}) {
    group.set(name, 0.0);
  }
  for (const auto& [name, value] : Values{{"H0", c.hubble},
                                          {"H", c.hubble * std::sqrt(squared_rate)},
                                          {"Critical density", c.critical_density * squared_rate},
                                          {"Critical density at redshift zero", c.critical_density},
                                          {"Universe age", age(a)},
                                          {"Lookback time", age(1) - age(a)}}) {
    group.set(fmt::format("{} [internal units]", name), value);
  }
}

void write_parameters(Node group, const ParameterList& list) {
  for (const auto& [key, value] : list) group.set_text(key, value);
}

void write_policy(Node policy, const RunInfo& run) {
  policy.set("hydro", run.hydro ? 1 : 0);
  policy.set("self gravity", run.gravity ? 1 : 0);
  policy.set("time-step limiter", run.hydro && run.hydro->limiter ? 1 : 0);
  policy.set("external gravity", run.external_gravity ? 1 : 0);
  policy.set("cosmological integration", run.cosmology ? 1 : 0);
  policy.set("stars", run.stars ? 1 : 0);
  policy.set("cooling", 0);
}

void write_hydro(Node& group, const HydroSettings& hydro) {
  constexpr std::array schemes{"SPHENIX (Borrow et al. 2022)", "Gadget-2 (Springel 2005)",
                               "Minimal (Price 2012)"};
  constexpr std::array kernels{"Cubic spline (M4)", "Quartic spline (M5)", "Quintic spline (M6)",
                               "Wendland C2",       "Wendland C4",         "Wendland C6"};
  constexpr std::array unit_balls{2.0F, std::numbers::pi_v<float>, 4 * std::numbers::pi_v<float> / 3};
  const Kernel& kernel = hydro.kernel;
  group.set_text("Scheme", schemes.at(static_cast<std::size_t>(hydro.scheme)));
  group.set_text("Kernel function", kernels.at(static_cast<std::size_t>(kernel.name)));
  group.set_text("Equation of state", "Ideal gas");
  group.set("Dimension", kernel.dimension);
  group.set("Adiabatic index", hydro.gamma);
  group.set("Kernel eta", hydro.eta);
  group.set("Kernel gamma", kernel.support_ratio);
  group.set("Kernel target N_ngb",
            unit_balls.at(kernel.dimension - 1) * kernel.to_dimension(kernel.support_ratio * hydro.eta));
  group.set("Smoothing length tolerance", hydro.h_tolerance);
  group.set("Maximal smoothing length [internal units]", hydro.h_max);
  group.set("Minimal energy per unit mass [internal units]", hydro.min_energy);
  group.set("CFL parameter", hydro.courant);
  group.set("Volume max change time-step", hydro.max_volume_change);
  group.set("Alpha viscosity", hydro.viscosity);
  group.set("Beta viscosity", 3.0F);
  if (hydro.scheme != Scheme::sphenix) return;
  group.set("Alpha viscosity (min)", hydro.viscosity_min);
  group.set("Alpha viscosity (max)", hydro.viscosity_max);
  group.set("Viscosity decay length [internal units]", hydro.viscosity_length);
  group.set("Diffusion alpha", hydro.conduction);
  group.set("Diffusion alpha (min)", hydro.conduction_min);
  group.set("Diffusion alpha (max)", hydro.conduction_max);
  group.set("Diffusion beta", hydro.conduction_beta);
}

void write_gravity(Node group, const GravitySettings& gravity) {
  group.set_text("Scheme", "Fast multipole method");
  group.set_text("Softening style", "Wendland-C2");
  group.set("Time integration eta", gravity.eta);
  group.set("Opening angle", gravity.theta);
  const auto write_softening = [&](std::string_view kind, double softening) {
    if (std::isinf(softening)) softening = 0;  // The run has no such particles.
    group.set(fmt::format("{} softening length (Plummer equivalent) [internal units]", kind), softening);
    // The format has two spaces here.
    group.set(fmt::format("{} softening length  [internal units]", kind), softening_support * softening);
  };
  write_softening("Comoving DM", gravity.dark_softening);
  write_softening("Comoving baryon", gravity.gas_softening);
  write_softening("Maximal physical DM", gravity.max_dark_softening);
  write_softening("Maximal physical baryon", gravity.max_gas_softening);
  group.set("Mesh size", gravity.mesh_side);
  group.set("Mesh a_smooth", gravity.split_scale);
  group.set("Mesh r_cut_max ratio", gravity.cut);
}

}  // namespace

void write_snapshot_header(Node& file, const RunInfo& run, const Units& units, const Census& census) {
  write_header(file.add_group("Header"), run, units, census);
  write_code(file.add_group("Code"));
  write_units(file.add_group("Units"), units);
  write_units(file.add_group("InternalCodeUnits"), run.units);
  write_constants(file.add_group("PhysicalConstants"), run);
  write_cosmology(file.add_group("Cosmology"), run, census.scale_factor);
  write_parameters(file.add_group("Parameters"), run.used);
  write_parameters(file.add_group("UnusedParameters"), run.unused);
  write_policy(file.add_group("Policy"), run);
  if (run.gravity) write_gravity(file.add_group("GravityScheme"), *run.gravity);

  // yt needs these two groups even when they are empty.
  file.add_group("SubgridScheme").add_group("NamedColumns");
  Node hydro = file.add_group("HydroScheme");
  if (run.hydro) write_hydro(hydro, *run.hydro);
}

}  // namespace starling::io
