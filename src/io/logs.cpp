#include "io/logs.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

namespace starling::io {
namespace {

/// The columns of statistics.txt after the step.
std::vector<std::pair<std::string_view, double>> statistics_columns(const SnapshotView& view,
                                                                    const Totals& t) {
  const double a = view.scale_factor;
  const double mass = std::accumulate(t.masses.begin(), t.masses.end(), 0.0);
  const Vec3d centre = t.moment * (1 / mass);
  // clang-format off
  return {
      {"Time", view.time}, {"a", a}, {"z", 1 / a - 1},
      {"Mass", mass}, {"Gas_mass", t.masses[gas_type]}, {"DM_mass", t.masses[dark_type] + t.masses[background_type]},
      {"Sink_mass", 0}, {"Star_mass", t.masses[star_type]}, {"BH_mass", 0},
      {"Gas_metals", 0}, {"Star_metals", 0}, {"BH_metals", 0},
      {"Kinetic", t.kinetic}, {"Thermal", t.thermal}, {"Potential", t.potential}, {"Radiated", 0},
      {"Entropy", t.entropy},
      {"Centre_x", centre.x}, {"Centre_y", centre.y}, {"Centre_z", centre.z},
      {"Momentum_x", t.momentum.x}, {"Momentum_y", t.momentum.y}, {"Momentum_z", t.momentum.z},
      {"Angular_x", t.angular_momentum.x}, {"Angular_y", t.angular_momentum.y}, {"Angular_z", t.angular_momentum.z},
      {"BH_accretion", 0}, {"BH_accreted", 0}, {"BH_subgrid", 0},
      {"H_mass", 0}, {"H2_mass", 0}, {"HI_mass", 0}, {"He_mass", 0},
      {"Magnetic", 0}, {"Div_B_error", 0}, {"Cross_helicity", 0}, {"Helicity", 0},
      {"BH_luminosity", 0}, {"BH_jet_power", 0},
  };
  // clang-format on
}

std::string preamble(const RunInfo& run) {
  return fmt::format("# Starling {}: {}\n# Units: {:e} g, {:e} cm, {:e} s\n", version, run.name,
                     run.units.mass, run.units.length, run.units.time);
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

std::string statistics_header(const RunInfo& run) {
  std::string numbers = fmt::format("#{:>9}", "(0)");
  std::string names = fmt::format("#{:>9}", "Step");
  int number = 0;
  for (const auto& [name, value] : statistics_columns({}, {})) {
    numbers += fmt::format(" {:>16}", fmt::format("({})", ++number));
    names += fmt::format(" {:>16}", name);
  }
  return fmt::format("{}{}\n{}\n", preamble(run), numbers, names);
}

std::string statistics_row(std::int64_t step, const SnapshotView& view, const Totals& totals) {
  std::string row = fmt::format("{:10}", step);
  for (const auto& [name, value] : statistics_columns(view, totals)) row += fmt::format(" {:16.9e}", value);
  return row + '\n';
}

std::string timesteps_header(const RunInfo& run, int ranks, unsigned threads) {
  return fmt::format(
      "{}# Ranks: {}, threads on each: {}\n"
      "# Flags: 1 rebuild, 4 repartition, 8 statistics, 16 snapshot, 32 checkpoint, 128 groups, "
      "256 mesh, 512 power spectra\n"
      "#{:>9} {:>16} {:>12} {:>12} {:>14} Lowest_bin Highest_bin {:>12} {:>15} Stars Sinks BHs {:>12} Flags "
      "{:>12}\n",
      preamble(run), ranks, threads, "Step", "Time", "a", "z", "Time-step", "Gas_updates", "Gravity_updates",
      "Wall_ms", "Idle_ms");
}

std::string timesteps_row(const StepRecord& r) {
  const int flags = (r.rebuilt ? 1 : 0) + (r.repartitioned ? 4 : 0) + (r.wrote_statistics ? 8 : 0) +
                    (r.wrote_snapshot ? 16 : 0) + (r.found_groups ? 128 : 0) + (r.solved_mesh ? 256 : 0) +
                    (r.wrote_spectra ? 512 : 0) + (r.wrote_checkpoint ? 32 : 0);
  return fmt::format(
      "{:10} {:16.9e} {:12.7f} {:12.7f} {:14.6e} {:10} {:11} {:12} {:15}     0     0   0 {:12.3f} {:5} "
      "{:12.3f}\n",
      r.step, r.time, r.scale_factor, 1 / r.scale_factor - 1, r.dt, r.lowest_bin, r.highest_bin,
      r.gas_updates, r.gravity_updates, 1e3 * r.wall_seconds, flags, 1e3 * r.idle_seconds);
}

}  // namespace starling::io
