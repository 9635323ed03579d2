#pragma once

#include <span>
#include <vector>

namespace starling::partition {

/// Cuts a row of cells into runs. None exceeds the mean work by more than the heaviest cell, and none is
/// empty unless there are more parts than cells.
std::vector<int> cut_along_curve(std::span<const double> work, int parts);

}  // namespace starling::partition
