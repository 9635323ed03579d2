#pragma once

#include <span>

namespace starling::partition {

/// Renumbers the parts of `owners` so that much memory keeps its `previous` owner: the largest overlap of
/// a new part with an old one is matched first. Previous owners outside [0, parts) match nothing.
void relabel(std::span<int> owners, int parts, std::span<const int> previous, std::span<const double> memory);

}  // namespace starling::partition
