#pragma once

#include <span>
#include <vector>

#include "base/vec3.hpp"

namespace starling::partition {

/// Cuts a box from the origin to `sides` into equal boxes, as near to cubes as `parts` allows, and returns
/// the one that holds each point.
std::vector<int> cut_on_grid(std::span<const Vec3d> points, const Vec3d& sides, int parts);

}  // namespace starling::partition
