#pragma once

#include <limits>

#include "base/physics.hpp"
#include "space/box.hpp"

namespace starling::groups {

/// Squared distances to the nearest image, for points that are wrapped into the box.
///
/// Points and boxes go through the same operations, and rounding is monotonic. So a bound from boxes holds
/// to the bit for the points in them, and no link depends on the shape of a tree.
class Metric {
 public:
  explicit Metric(const SimulationBox& simulation_box)
      : period_(simulation_box.periodic ? simulation_box.size
                                        : Vec3d::all(std::numeric_limits<double>::infinity())) {}

  [[nodiscard]] double between(const Vec3d& a, const Vec3d& b) const {
    const Vec3d direct = max(a - b, b - a);
    const Vec3d nearest = min(direct, period_ - direct);
    return dot(nearest, nearest);
  }

  /// No two points of the boxes are nearer.
  [[nodiscard]] double gap(const space::Box& a, const space::Box& b) const {
    const Vec3d direct = max(max(a.low - b.high, b.low - a.high), Vec3d{});
    const Vec3d nearest = min(direct, period_ - max(a.high - b.low, b.high - a.low));
    return dot(nearest, nearest);
  }

  /// No point of the box is farther from `point`.
  [[nodiscard]] double reach(const space::Box& box, const Vec3d& point) const {
    const Vec3d least = max(max(box.low - point, point - box.high), Vec3d{});
    const Vec3d farthest = min(max(box.high - point, point - box.low), period_ - least);
    return dot(farthest, farthest);
  }

  /// No two points of the box are farther apart.
  [[nodiscard]] static double span(const space::Box& box) { return dot(box.sides(), box.sides()); }

 private:
  Vec3d period_;
};

}  // namespace starling::groups
