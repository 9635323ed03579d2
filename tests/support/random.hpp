#pragma once

#include <cstdint>
#include <random>

#include "base/vec3.hpp"

namespace starling::test {

/// Gives the same numbers under every standard library, which the standard's distributions do not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  double real(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(engine_() >> 11U) * 0x1p-53;
  }
  float single(double low, double high) { return static_cast<float>(real(low, high)); }
  std::uint32_t below(std::uint64_t end) { return static_cast<std::uint32_t>(engine_() % end); }

  Vec3d in_box(const Vec3d& size) { return {real(0, size.x), real(0, size.y), real(0, size.z)}; }
  Vec3d in_ball(double radius) {
    for (;;) {
      const Vec3d point{real(-1, 1), real(-1, 1), real(-1, 1)};
      if (norm(point) < 1) return radius * point;
    }
  }
  Vec3d on_sphere(double radius) {
    const Vec3d point = in_ball(1);
    return point * (radius / norm(point));
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace starling::test
