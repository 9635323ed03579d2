#pragma once

#include <cstdint>
#include <string>

#include "io/files/hdf5.hpp"
#include "io/run_info.hpp"
#include "io/species.hpp"

namespace starling::io {

/// What the header of one snapshot file says about its particles, in internal units.
struct Census {
  double time = 0;
  double scale_factor = 1;
  std::string selection = "Default";
  ByType<double> fractions{1, 1, 1, 1, 1, 1, 1};  ///< The share of the particles that is in the snapshot.
  ByType<double> mean_masses{};
  TypeCounts counts{}, in_file{};
  int file = 0, files = 1;
  bool is_virtual = false;
};

/// Writes every group of a snapshot but the particles and their index. Values are converted to `units`.
void write_snapshot_header(hdf5::Node& file, const RunInfo& run, const Units& units, const Census& census);

}  // namespace starling::io
