#include "io/logs.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <numeric>
#include <string_view>
#include <vector>

#include "about/versions.hpp"
#include "io/snapshot/physics.hpp"

namespace starling::io {
namespace {

struct Column {
  std::string_view name;     ///< swiftsimio makes the name of an attribute from it.
  std::string_view meaning;  ///< Without a full stop, and unlike any other.
  Dimension dimension;
  double value = 0;
};

/// The columns of statistics.txt after the step and the time.
std::vector<Column> statistics_columns(double a, const Totals& t, const Dimension& entropy = {}) {
  using dimensions::length;
  using dimensions::mass;
  constexpr Dimension energy{1, 2, -2}, power{1, 2, -3}, momentum{1, 1, -1}, angular{1, 2, -1};
  const double total = std::accumulate(t.masses.begin(), t.masses.end(), 0.0);
  const Vec3d centre = total > 0 ? t.moment * (1 / total) : Vec3d{};
  return {
      {"a", "Scale factor", {}, a},
      {"z", "Redshift", {}, 1 / a - 1},
      {"Total mass", "Mass of all particles", mass, total},
      {"Gas mass", "Mass of the gas", mass, t.masses[gas_type]},
      {"DM mass", "Mass of the dark matter", mass, t.masses[dark_type] + t.masses[background_type]},
      {"Sink mass", "Mass of the sinks", mass},
      {"Star mass", "Mass of the stars", mass, t.masses[star_type]},
      {"BH mass", "Mass of the black holes", mass, t.masses[black_hole_type]},
      {"Gas Z mass", "Metals in the gas", mass, t.metals[gas_type]},
      {"Star Z mass", "Metals in the stars", mass, t.metals[star_type]},
      {"BH Z mass", "Metals in the black holes", mass, t.metals[black_hole_type]},
      {"Kin. Energy", "Kinetic energy", energy, t.kinetic},
      {"Int. Energy", "Thermal energy", energy, t.thermal},
      {"Pot. energy", "Potential energy", energy, t.potential},
      {"Rad. energy", "Radiated energy", energy, t.radiated},
      {"Gas Entropy", "Sum of m P / rho^gamma", entropy, t.entropy},
      {"CoM x", "Centre of mass, x", length, centre.x},
      {"CoM y", "Centre of mass, y", length, centre.y},
      {"CoM z", "Centre of mass, z", length, centre.z},
      {"Mom. x", "Momentum, x", momentum, t.momentum.x},
      {"Mom. y", "Momentum, y", momentum, t.momentum.y},
      {"Mom. z", "Momentum, z", momentum, t.momentum.z},
      {"Ang. mom. x", "Angular momentum, x", angular, t.angular_momentum.x},
      {"Ang. mom. y", "Angular momentum, y", angular, t.angular_momentum.y},
      {"Ang. mom. z", "Angular momentum, z", angular, t.angular_momentum.z},
      {"BH acc. rate", "Black holes' rate of accretion", {1, 0, -1}, t.accretion_rate},
      {"BH acc. mass", "Black holes' accreted mass", mass, t.accreted_mass},
      {"BH sub. mass", "Black holes' sub-grid mass", mass, t.subgrid_mass},
      {"Gas H mass", "Hydrogen", mass, t.hydrogen},
      {"Gas H2 mass", "Molecular hydrogen", mass},
      {"Gas HI mass", "Atomic hydrogen", mass},
      {"Gas He mass", "Helium", mass, t.helium},
      {"Mag. Energy", "Magnetic energy", energy},
      {"DivB err", "Error in div B", {}},
      {"Cr. Helicity", "Cross helicity", {1, 1, -3, -1}},
      {"Mag. Helicity", "Magnetic helicity", {2, 1, -4, -2}},
      {"BH bol. lum.", "Black holes' luminosity", power},
      {"BH jet power", "Black holes' jet power", power},
  };
}

/// The size in CGS of a column's unit, as unyt parses it.
std::string unit_of(const Dimension& dimension, const Units& units) {
  std::string symbols;
  for (const BaseUnit& unit : base_units) {
    const double exponent = dimension.*unit.power;
    if (exponent == 0) continue;
    symbols += fmt::format("{}{}", symbols.empty() ? "" : " * ", unit.cgs_symbol);
    if (exponent != 1) symbols += fmt::format("**({:g})", exponent);
  }
  return symbols.empty() ? "dimensionless" : fmt::format("{} {}", units.to(cgs, dimension), symbols);
}

std::string preamble(const RunInfo& run) {
  return fmt::format("# Starling {}: {}\n# Units: {} g, {} cm, {} s\n", version, run.name, run.units.mass,
                     run.units.length, run.units.time);
}

std::string hydro_lines(const std::optional<HydroSettings>& hydro) {
  return fmt::format(
      "# Hydrodynamic scheme: {}\n# Hydrodynamic kernel: {}\n# No. of neighbours: {:.2f}\n# Eta: {}\n",
      hydro ? hydro->scheme->title : "None", hydro ? title_of(hydro->kernel.name) : "None",
      hydro ? neighbour_count(hydro->kernel, hydro->eta) : 0, hydro ? hydro->eta : 0);
}

}  // namespace

std::uintmax_t size_up_to(const std::filesystem::path& log, std::int64_t step) {
  std::uintmax_t kept = 0;
  std::ifstream rows(log, std::ios::binary);
  for (std::string line; std::getline(rows, line) && !rows.eof(); kept += line.size() + 1) {
    if (!line.starts_with('#') && std::strtoll(line.c_str(), nullptr, 10) > step) break;
  }
  return kept;
}

TextFile resume_log(const std::filesystem::path& path, std::int64_t step, std::string_view header) {
  const std::uintmax_t kept = size_up_to(path, step);
  TextFile file(path, kept);
  if (kept == 0) file.append(header);
  return file;
}

// swiftsimio takes a column from each line `# (N) ...`, its unit from the next line, and the names from the
// last line, where two spaces or more part them.
std::string statistics_header(const RunInfo& run) {
  std::string legend, numbers, names;
  int number = 0;
  const auto add = [&](const Column& column, int width) {
    legend += fmt::format("# ({}) {}\n#      Unit = {}\n", number, column.meaning,
                          unit_of(column.dimension, run.units));
    numbers += fmt::format("{:>{}}", fmt::format("({})", number++), width);
    names += fmt::format("{:>{}}", column.name, width);
  };
  add({"Step", "Step", {}}, 9);
  add({"Time", "Time", dimensions::time}, 22);
  Dimension entropy = dimensions::entropy(run.hydro.value_or(HydroSettings{}).gamma);
  entropy.mass += 1;
  for (const Column& column : statistics_columns(1, {}, entropy)) add(column, 17);
  return fmt::format("{}{}#{}\n#{}\n", preamble(run), legend, numbers, names);
}

std::string statistics_row(std::int64_t step, const SnapshotView& view, const Totals& totals) {
  std::string row = fmt::format("{:10} {:21.14e}", step, view.time);
  for (const Column& column : statistics_columns(view.scale_factor, totals))
    row += fmt::format(" {:16.9e}", column.value);
  return row + '\n';
}

std::string star_formation_header(const RunInfo& run) {
  const std::array<Column, 8> columns{
      {{"Step", "Step", {}},
       {"Time", "Time", dimensions::time},
       {"a", "Scale factor", {}},
       {"z", "Redshift", {}},
       {"total M_stars", "Mass of the stars that formed in the step", dimensions::mass},
       {"SFR (active)", "Star formation rate of the active gas", dimensions::mass_rate},
       {"SFR*dt (active)", "The same, times each particle's step", dimensions::mass},
       {"SFR (total)", "Star formation rate of all gas", dimensions::mass_rate}}};
  std::string legend, names;
  for (int number = 0; const Column& column : columns) {
    legend += fmt::format("# ({}) {}\n#      Unit = {}\n", number++, column.meaning,
                          unit_of(column.dimension, run.units));
    names += fmt::format("{:>17}", column.name);
  }
  return fmt::format("{}{}#{}\n", preamble(run), legend, names);
}

std::string star_formation_row(const StepRecord& r) {
  return fmt::format("{:10} {:21.14e} {:16.9e} {:16.9e} {:16.9e} {:16.9e} {:16.9e} {:16.9e}\n", r.step,
                     r.time, r.scale_factor, 1 / r.scale_factor - 1, r.galaxies.formed_mass,
                     r.galaxies.formation_rate, r.galaxies.expected_mass, r.star_formation_rate);
}

// Scripts find these lines by their labels, or skip 14 of them.
std::string timesteps_header(const RunInfo& run, int ranks, unsigned threads) {
  const about::Toolchain tools = about::toolchain();
  return preamble(run) +
         fmt::format("# Host: {0}\n# Branch: Starling {1}\n# Revision: {1}\n# Compiler: {2}, Version: {3}\n",
                     about::host_name(), version, tools.compiler, tools.compiler_version) +
         fmt::format("# Number of threads: {}\n# Number of MPI ranks: {}\n", threads, ranks) +
         hydro_lines(run.hydro) +
         "# Flags: 1 rebuild, 4 repartition, 8 statistics, 16 snapshot, 32 checkpoint, 128 groups, "
         "256 mesh, 512 power spectra\n" +
         fmt::format(
             "#{:>9} {:>21} {:>16} {:>16} {:>16} Time-bins {:>12} {:>12} s-Updates Sink-Updates b-Updates "
             "Wall-clock time [ms] Props Dead time [ms]\n",
             "Step", "Time", "Scale-factor", "Redshift", "Time-step", "Updates", "g-Updates");
}

std::string timesteps_row(const StepRecord& r) {
  const int flags = (r.rebuilt ? 1 : 0) + (r.repartitioned ? 4 : 0) + (r.wrote_statistics ? 8 : 0) +
                    (r.wrote_snapshot ? 16 : 0) + (r.found_groups ? 128 : 0) + (r.solved_mesh ? 256 : 0) +
                    (r.wrote_spectra ? 512 : 0) + (r.wrote_checkpoint ? 32 : 0);
  return fmt::format(
      "{:10} {:21.14e} {:16.9e} {:16.9e} {:16.9e} {:4} {:4} {:12} {:12} {:9}            0 {:9} "
      "{:20.3f} {:5} {:14.3f}\n",
      r.step, r.time, r.scale_factor, 1 / r.scale_factor - 1, r.dt, r.lowest_bin, r.highest_bin,
      r.gas_updates, r.gravity_updates, r.galaxies.stars, r.galaxies.black_holes, 1e3 * r.wall_seconds, flags,
      1e3 * r.idle_seconds);
}

}  // namespace starling::io
