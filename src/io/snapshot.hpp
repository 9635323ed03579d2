#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "comm/world.hpp"
#include "io/hdf5.hpp"
#include "io/initial_files.hpp"
#include "io/output.hpp"
#include "io/run_info.hpp"

namespace starling::io {

struct SnapshotSettings {
  std::filesystem::path stem;  ///< The folder and the base name.
  Units units;
  int gzip = 0;

  static SnapshotSettings read(Parameters& parameters, const Units& internal);

  [[nodiscard]] std::filesystem::path path(const std::string& label) const;
};

/// Writes snapshots, each as one file whose contents do not depend on the number of ranks.
class SnapshotWriter {
 public:
  /// Makes the folder and checks that it can be written to. Collective.
  SnapshotWriter(SnapshotSettings settings, RunInfo run, const InitialSettings& initial,
                 const comm::World& world);

  /// The file has its final name only once it is complete, and a failure leaves nothing behind. Collective.
  ///
  /// A write that fails is not a SharedError, and must abort the job: it may leave the other ranks inside
  /// MPI-IO for ever, and HDF5 in a state from which it cannot shut down.
  void write(const Frame& frame, const std::string& label) const;

 private:
  struct Contents;

  /// All ranks write the particles, and then rank 0 alone adds the many small things that describe them.
  [[nodiscard]] Contents write_particles(const Frame& frame, const std::filesystem::path& path) const;
  void describe(const Contents& contents, const std::filesystem::path& path) const;

  SnapshotSettings settings_;
  RunInfo run_;
  const comm::World& world_;

  /// Rank 0 keeps the metadata group of the initial conditions in memory, as their file may not last.
  std::string metadata_name_;
  hdf5::Node metadata_;
};

}  // namespace starling::io
