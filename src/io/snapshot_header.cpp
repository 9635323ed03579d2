#include "io/snapshot_header.hpp"

#include <fmt/chrono.h>
#include <unistd.h>

#include <cmath>
#include <ctime>
#include <numbers>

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

/// An entry for each particle type of the format: value(type) for those that Starling has, then zeros.
template <class T, class Value>
std::vector<T> by_type(Value value) {
  std::vector<T> entries(type_names.size());
  for (std::size_t type = 0; type < simulated_types; ++type) entries[type] = static_cast<T>(value(type));
  return entries;
}

void write_header(Node header, const RunInfo& run, const Units& units, const Census& census) {
  const double to_length = run.units.to(units, dimensions::length);
  const double to_time = run.units.to(units, dimensions::time);
  const auto count = [&](std::size_t type) { return census.counts.at(type); };
  const auto mean_mass = [&](std::size_t type) {
    const double mass = census.masses.at(type) * run.units.to(units, dimensions::mass);
    return count(type) == 0 ? 0 : mass / static_cast<double>(count(type));
  };

  sign(header);
  header.set("FormatVersion", snapshot_format_version);
  header.set("BoxSize", run.domain.size * to_length);
  header.set("Shift", run.shift * to_length);
  header.set("Time", census.time * to_time);
  header.set("Redshift", 0.0);
  header.set("Scale-factor", 1.0);
  header.set("TimeBase_dt", std::ldexp(run.time.end - run.time.begin, -57) * to_time);
  header.set("TimeBase_dloga", 0.0);
  header.set("Dimension", 3);

  header.set("NumPartTypes", static_cast<int>(type_names.size()));
  header.add_strings("PartTypeNames", type_names);
  header.set("CanHaveTypes", by_type<int>([&](std::size_t type) { return count(type) > 0; }));
  header.set("NumPart_Total", by_type<std::uint32_t>(count));
  header.set("NumPart_Total_HighWord",
             by_type<std::uint32_t>([&](std::size_t type) { return count(type) >> 32U; }));
  header.set("NumPart_ThisFile", by_type<std::int64_t>(count));
  header.set("TotalNumberOfParticles", by_type<std::int64_t>(count));
  header.set("MassTable", std::vector<double>(type_names.size()));
  header.set("InitialMassTable", by_type<double>(mean_mass));
  header.set("Flag_Entropy_ICs", std::vector<std::uint32_t>(type_names.size()));

  header.set("NumFilesPerSnapshot", 1);
  header.set("ThisFile", 0);
  header.set("Virtual", 0);
  header.set_text("OutputType", "FullVolume");
  header.set_text("SelectOutput", "Default");
  header.set_text("RunName", run.name);
  header.set_text("SnapshotDate", fmt::format("{:%H:%M:%S %Y-%m-%d} UTC", fmt::gmtime(std::time(nullptr))));
  header.set_text("System", host_name());
}

void write_code(Node code) {
  sign(code);
  for (const char* name : {"Code Version", "Git Revision", "Git Branch", "Git Date"}) {
    code.set_text(name, fmt::format("Starling {}", version()));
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

void write_static_cosmology(Node group) {
  group.set("Cosmological run", 0);
  group.set("N_nu", 0);
  group.set("w", -1.0);
  for (const char* name : {"Scale-factor", "h", "a_beg", "a_end"}) group.set(name, 1.0);
  for (const char* name : {"Redshift", "w_0", "w_a", "N_eff", "N_ur", "T_CMB_0 [K]"}) group.set(name, 0.0);
  for (const char* part : {"m", "b", "cdm", "lambda", "r", "k", "g", "ur", "nu", "nu_0"}) {
    group.set(fmt::format("Omega_{}", part), 0.0);
  }
  for (const char* name : {"H0", "H", "Critical density", "Universe age", "Lookback time"}) {
    group.set(fmt::format("{} [internal units]", name), 0.0);
  }
}

void write_parameters(Node group, const ParameterList& list) {
  for (const auto& [key, value] : list) group.set_text(key, value);
}

void write_policy(Node policy, const RunInfo& run) {
  policy.set("hydro", run.hydro ? 1 : 0);
  policy.set("self gravity", run.gravity ? 1 : 0);
  policy.set("time-step limiter", run.hydro && run.hydro->limiter ? 1 : 0);
  for (const char* name : {"external gravity", "cosmological integration", "stars", "cooling"})
    policy.set(name, 0);
}

void write_hydro(Node& group, const HydroSettings& hydro) {
  constexpr std::array schemes{"SPHENIX (Borrow et al. 2022)", "Gadget-2 (Springel 2005)",
                               "Minimal (Price 2012)"};
  const float reach = kernel_support * hydro.eta;
  group.set_text("Scheme", schemes.at(static_cast<std::size_t>(hydro.scheme)));
  group.set_text("Kernel function", "Cubic spline (M4)");
  group.set_text("Equation of state", "Ideal gas");
  group.set("Dimension", 3);
  group.set("Adiabatic index", hydro.gamma);
  group.set("Kernel eta", hydro.eta);
  group.set("Kernel gamma", kernel_support);
  group.set("Kernel target N_ngb", 4 * std::numbers::pi_v<float> / 3 * reach * reach * reach);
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
  for (const auto& [species, length] :
       {std::pair{"DM", gravity.dark_softening}, {"baryon", gravity.gas_softening}}) {
    const std::string name = fmt::format("Maximal physical {} softening length", species);
    group.set(name + " (Plummer equivalent) [internal units]", length);
    group.set(name + "  [internal units]", softening_support * length);  // The format has both spaces.
  }
}

}  // namespace

void write_snapshot_header(Node& file, const RunInfo& run, const Units& units, const Census& census) {
  write_header(file.add_group("Header"), run, units, census);
  write_code(file.add_group("Code"));
  write_units(file.add_group("Units"), units);
  write_units(file.add_group("InternalCodeUnits"), run.units);
  write_constants(file.add_group("PhysicalConstants"), run);
  write_static_cosmology(file.add_group("Cosmology"));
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
