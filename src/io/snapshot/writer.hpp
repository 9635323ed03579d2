#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "comm/world.hpp"
#include "io/files/hdf5.hpp"
#include "io/initial/files.hpp"
#include "io/output.hpp"
#include "io/run_info.hpp"
#include "io/snapshot/selection.hpp"
#include "io/statistics.hpp"
#include "tasks/scheduler.hpp"

namespace starling::io {

struct SnapshotContents;

struct SnapshotSettings {
  std::map<std::string, Selection> selections;  ///< By name.
  Units units;
  int gzip = 0;
  bool distributed = false;
  int most_pieces = 256, stripes = 0;
  std::optional<bool> splits_cells;
  std::optional<double> edge_gap;  ///< No coordinate is written closer than this to the far side of the box.

  static SnapshotSettings read(Parameters& parameters, const RunInfo& run, const OutputTimes& times,
                               Warnings& warnings);
};

/// The bytes of an HDF5 file with the metadata group of the initial conditions, or none if they have none.
std::string read_metadata(const InitialSettings& initial);

/// Writes snapshots. What a reader finds in BASENAME_LABEL.hdf5 does not depend on the number of ranks.
class SnapshotWriter {
 public:
  /// `metadata` is from read_metadata(). Collective.
  SnapshotWriter(SnapshotSettings settings, RunInfo run, std::string metadata_name,
                 const std::string& metadata, const comm::World& world, tasks::Scheduler& scheduler);

  /// The file has its final name only once the snapshot is complete, which on rank 0 is before this returns.
  /// Collective.
  ///
  /// A write that fails is not a SharedError, and must abort the job: it may leave the other ranks inside
  /// MPI-IO for ever, and HDF5 in a state from which it cannot shut down.
  void write(const SnapshotView& view, const Selection& selection, const std::filesystem::path& path) const;

 private:
  /// `file` is the snapshot, or this rank's piece of it.
  SnapshotContents write_particles(const SnapshotView& view, const Totals& totals, const Selection& selection,
                                   hdf5::Node& file, const std::filesystem::path& path) const;

  /// The first row that each rank writes, given that of each piece.
  [[nodiscard]] std::vector<std::uint64_t> cuts_by_rank(const std::vector<std::uint64_t>& by_piece) const;
  [[nodiscard]] int piece_of(int rank) const;

  void write_virtual_files(SnapshotContents contents, const std::filesystem::path& path) const;
  void add_metadata_and_close(hdf5::Node& file) const;

  SnapshotSettings settings_;
  RunInfo run_;
  const comm::World& world_;
  tasks::Scheduler& scheduler_;
  int pieces_;
  comm::World writers_;  ///< Of this rank's piece.

  std::string metadata_name_;
  hdf5::Node metadata_;
};

}  // namespace starling::io
