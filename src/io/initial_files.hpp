#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/hdf5.hpp"
#include "io/parameters.hpp"
#include "io/species.hpp"
#include "io/units.hpp"

namespace starling::io {

/// The section InitialConditions, and what the flags say about reading it. Lengths are in internal units.
struct InitialSettings {
  std::filesystem::path file;
  std::array<bool, simulated_types> wanted{};
  bool periodic = false;
  bool remap_ids = false;
  int replicate = 1;
  Vec3d shift;
  std::string metadata_group;   ///< Copied into snapshots if the file has it.
  std::optional<float> energy;  ///< Per mass, for all gas, in place of the file's.
  double gamma = 5.0 / 3.0;     ///< Gives an entropy its dimension.

  /// Sets all but `wanted`, `energy` and `gamma`.
  static InitialSettings read(Parameters& parameters);
};

using TypeCounts = std::array<std::uint64_t, simulated_types>;

/// What the initial conditions hold, found without reading a particle. Every dataset that the run needs is
/// there, in a shape that agrees with the counts. Types that the run does not want count as empty.
struct InitialFiles {
  struct File {
    std::filesystem::path path;
    TypeCounts counts{};
  };

  std::vector<File> files;
  TypeCounts totals{};
  Units units;
  Domain domain;                                     ///< In internal units, and after replication.
  Vec3d tile;                                        ///< The size before replication.
  std::array<double, simulated_types> mass_table{};  ///< In the files' units.
  bool holds_entropy = false;                        ///< In place of the energy per mass.

  static InitialFiles survey(const InitialSettings& settings, const Units& internal, Warnings& warnings);
};

/// The thermal energies of a gas group, under the name used in initial conditions or the one in snapshots.
hdf5::Node open_energies(const hdf5::Node& gas);

}  // namespace starling::io
