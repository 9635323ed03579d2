#pragma once

#include <array>
#include <cstdint>

#include "io/hdf5.hpp"
#include "io/run_info.hpp"
#include "io/species.hpp"

namespace starling::io {

/// Raised whenever a dataset or an attribute is removed or changes its meaning.
inline constexpr std::int32_t snapshot_format_version = 1;

/// What one snapshot's header says about its particles, in internal units.
struct Census {
  double time = 0;
  std::array<std::uint64_t, simulated_types> counts{};
  std::array<double, simulated_types> masses{};
  double scale_factor = 1;
};

/// Writes every group of a snapshot but the particles and their index. Values are converted to `units`.
void write_snapshot_header(hdf5::Node& file, const RunInfo& run, const Units& units, const Census& census);

}  // namespace starling::io
