#pragma once

#include "engine/rank.hpp"

// Kernels work in single precision, so a problem stated in ill-suited units is refused, on every rank alike.
namespace starling::engine {

/// Lengths, the total mass and the mesh's scale.
void check_extent(const Rank& rank);

/// Once the smoothing lengths are known.
void check_kernels(const Rank& rank);

}  // namespace starling::engine
