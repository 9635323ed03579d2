#pragma once

#include <filesystem>
#include <vector>

#include "io/files/hdf5.hpp"
#include "io/initial/labels.hpp"
#include "io/initial/settings.hpp"
#include "particles/particles.hpp"

namespace starling::io {

/// What the initial conditions hold, found without reading the particles. Every dataset that the run needs is
/// there, in a shape that agrees with the counts. Types are the file's own, and those that the run does not
/// want count as empty.
struct InitialFiles {
  struct File {
    std::filesystem::path path;
    TypeCounts counts{};
  };

  std::vector<File> files;
  TypeCounts totals{};
  TypeCounts at_start{};  ///< By the run's types, after gas is generated and the box replicated.
  ByType<Factors> factors{};
  SimulationBox simulation_box;  ///< In internal units, and after replication.
  Vec3d tile;                    ///< The size before replication.
  int copies = 1;                ///< Of the tile.
  ByType<double> mass_table{};   ///< In the files' units.
  InitialForm form;
  bool has_box = true;         ///< If not, the domain's size is a stand-in.
  bool has_dimension = false;  ///< The header or a key gives it.

  /// Faults that leave the particles readable. The first are between the file's cosmology or conventions and
  /// the run's.
  Faults contradictions, omissions;

  struct CountedPiece {
    std::uint64_t number;
    TypeCounts counts;
  };

  /// Checks one rank's share of the pieces, and lists those that are in order.
  static std::vector<CountedPiece> count_share(const InitialSettings& settings, int rank, int ranks);

  /// Of the `counted` pieces, only the first with each type is opened.
  static InitialFiles survey(const InitialSettings& settings, const RunInfo& run, Warnings& warnings,
                             std::span<const CountedPiece> counted = {});
};

/// The thermal energies of a gas group, under the name used in initial conditions or the one in snapshots.
hdf5::Node open_energies(const hdf5::Node& gas);

/// N values may be stored as (N) or (N, 1), and N vectors as (N, 3) or (3 N). One value may be a scalar.
bool holds(const std::vector<std::uint64_t>& shape, std::uint64_t count, std::uint64_t columns);

}  // namespace starling::io
