#pragma once

#include <limits>

#include "base/vec3.hpp"

namespace starling::space {

/// Empty until something is added.
struct Box {
  Vec3d low = Vec3d::all(std::numeric_limits<double>::infinity());
  Vec3d high = Vec3d::all(-std::numeric_limits<double>::infinity());

  void add(const Vec3d& point) { add(Box{point, point}); }
  void add(const Box& other) {
    low = min(low, other.low);
    high = max(high, other.high);
  }

  [[nodiscard]] bool empty() const { return low.x > high.x; }
  [[nodiscard]] Vec3d centre() const { return 0.5 * (low + high); }
  [[nodiscard]] Vec3d sides() const { return high - low; }
  [[nodiscard]] Box shifted(const Vec3d& by) const { return {low + by, high + by}; }
  [[nodiscard]] Box widened(double by) const { return {low - Vec3d::all(by), high + Vec3d::all(by)}; }

  /// The lower faces belong to the box and the upper ones do not.
  [[nodiscard]] bool contains(const Vec3d& p) const {
    return p.x >= low.x && p.x < high.x && p.y >= low.y && p.y < high.y && p.z >= low.z && p.z < high.z;
  }

  [[nodiscard]] int longest_axis() const {
    const Vec3d s = sides();
    return s.x >= s.y && s.x >= s.z ? 0 : (s.y >= s.z ? 1 : 2);
  }
  [[nodiscard]] double longest_side() const { return sides()[longest_axis()]; }
};

/// Zero if they touch, infinite if either is empty.
inline double squared_distance(const Box& a, const Box& b) {
  const Vec3d gap = max(max(a.low - b.high, b.low - a.high), Vec3d{});
  return dot(gap, gap);
}

/// Bounds points that move in straight lines, from when they were measured onward.
/// Times count from an epoch that all boxes share, which lets boxes of different ages be merged.
struct MovingBox {
  Box at_epoch;
  Box velocity;

  static MovingBox measured(const Box& position, const Box& velocity, double time) {
    return {{position.low - velocity.low * time, position.high - velocity.high * time}, velocity};
  }

  [[nodiscard]] Box at(double time) const {
    return {at_epoch.low + velocity.low * time, at_epoch.high + velocity.high * time};
  }

  void add(const MovingBox& other) {
    at_epoch.add(other.at_epoch);
    velocity.add(other.velocity);
  }
};

}  // namespace starling::space
