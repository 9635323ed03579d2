#pragma once

#include <filesystem>

#include "comm/world.hpp"
#include "io/files/hdf5.hpp"
#include "io/output.hpp"
#include "io/run_info.hpp"
#include "io/species.hpp"

namespace starling::io {

/// A snapshot of Starling's or SWIFT's, read for analysis. All is in the file's own units.
struct StoredSnapshot {
  hdf5::Node file;
  RunInfo run;  ///< Its units, box and cosmology, and default settings for the gas if it has any.
  TypeCounts counts{};
  double time = 0, scale_factor = 1;

  /// Reads what the file says of itself. It does not communicate.
  explicit StoredSnapshot(const std::filesystem::path& name);

  /// This rank's even share. Gas is among the collisionless particles, with its own type. Collective.
  [[nodiscard]] SnapshotView read(const comm::World& world) const;

 private:
  std::vector<std::filesystem::path> pieces_;
  std::vector<TypeCounts> counts_by_piece_;
};

}  // namespace starling::io
