#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/files/hdf5.hpp"
#include "io/run_info.hpp"

namespace starling::io {

std::string_view title_of(KernelName kernel);

/// The number that the run has read for Section:name, if any.
std::optional<double> used_number(const RunInfo& run, const std::string& key);

/// How many particles a kernel holds where they are evenly spread.
float neighbour_count(const Kernel& kernel, float eta);

/// Writes a snapshot's groups PhysicalConstants, Cosmology and those of the schemes, in internal units.
void write_physics(hdf5::Node& file, const RunInfo& run, double scale_factor);

}  // namespace starling::io
