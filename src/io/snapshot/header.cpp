#include "io/snapshot/header.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "about/versions.hpp"
#include "io/snapshot/physics.hpp"

namespace starling::io {
namespace {

using hdf5::Node;

/// Readers know the format by `Code`, so that names the format, and `Generator` the program.
void sign(Node& group) {
  group.set_text("Code", "SWIFT");
  group.set_text("Generator", "Starling");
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
  header.set_text("System", about::host_name());
}

void write_code(Node code) {
  sign(code);
  for (const char* name : {"Code Version", "Git Revision", "Git Branch", "Git Date"}) {
    code.set_text(name, fmt::format("Starling {}", version));
  }
  const about::Toolchain tools = about::toolchain();
  code.set_text("Compiler Name", tools.compiler);
  code.set_text("Compiler Version", tools.compiler_version);
  code.set_text("MPI library", tools.mpi);
  code.set_text("HDF5 library version", tools.hdf5);
  code.set_text("FFTW library version", tools.fftw);
  code.set_text("METIS library version", tools.metis);
  code.set_text("GSL library version", "(not used)");  // swiftsimio's library_info needs the attribute.
}

void write_units(Node group, const Units& units) {
  for (const BaseUnit& unit : base_units) group.set(std::string(unit.attribute), units.*unit.size);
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
  policy.set("cooling", run.models.contains("Cooling") ? 1 : 0);
  policy.set("star formation", run.models.contains("Star Formation") ? 1 : 0);
  policy.set("feedback", run.models.contains("Feedback") ? 1 : 0);
  policy.set("black holes", run.models.contains("Black Holes") ? 1 : 0);
}

}  // namespace

void write_snapshot_header(Node& file, const RunInfo& run, const Units& units, const Census& census) {
  write_header(file.add_group("Header"), run, units, census);
  write_code(file.add_group("Code"));
  write_units(file.add_group("Units"), units);
  write_units(file.add_group("InternalCodeUnits"), run.units);
  write_parameters(file.add_group("Parameters"), run.used);
  write_parameters(file.add_group("UnusedParameters"), run.unused);
  write_policy(file.add_group("Policy"), run);
  write_physics(file, run, census.scale_factor);
}

}  // namespace starling::io
