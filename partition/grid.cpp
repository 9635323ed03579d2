#include "partition/grid.hpp"

#include <algorithm>

namespace starling::partition {
namespace {

/// The prime factors of `parts`, the largest first, each go to the axis whose boxes are then the longest.
Vec3<int> boxes_along(const Vec3d& sides, int parts) {
  if (parts == 1) return Vec3<int>::all(1);
  int least = 2;
  while (parts % least != 0) ++least;
  Vec3<int> boxes = boxes_along(sides, parts / least);
  boxes[std::ranges::max({0, 1, 2}, {}, [&](int axis) { return sides[axis] / boxes[axis]; })] *= least;
  return boxes;
}

}  // namespace

std::vector<int> cut_on_grid(std::span<const Vec3d> points, const Vec3d& sides, int parts) {
  const Vec3<int> boxes = boxes_along(sides, parts);
  std::vector<int> owners;
  owners.reserve(points.size());
  for (const Vec3d& point : points) {
    int owner = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const auto along = static_cast<int>(point[axis] / sides[axis] * boxes[axis]);
      owner = owner * boxes[axis] + std::clamp(along, 0, boxes[axis] - 1);
    }
    owners.push_back(owner);
  }
  return owners;
}

}  // namespace starling::partition
