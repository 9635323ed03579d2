#pragma once

#include <cstdint>
#include <vector>

#include "simd/buffer.hpp"
#include "space/box.hpp"
#include "space/kd_order.hpp"

namespace starling::space {

/// Coordinates in double precision. Kernels subtract a nearby origin and only then round to float, so
/// their precision does not depend on the size of the box.
struct Coordinates {
  simd::Buffer<double> x, y, z;

  void resize(std::size_t count) { simd::resize_padded(count, x, y, z); }
  Vec3d operator[](std::size_t i) const { return {x[i], y[i], z[i]}; }
  void set(std::size_t i, const Vec3d& point) {
    x[i] = point.x;
    y[i] = point.y;
    z[i] = point.z;
  }
};

/// A cell's particles in k-d order, ready to be searched. What follows the last in an array means nothing.
struct Points {
  struct Bounds {
    Box box;
    float reach = 0;
  };

  std::uint32_t count = 0;
  Coordinates position;
  simd::Buffer<float> reach;  ///< Each is a neighbour of whatever lies within this distance of it.
  Bounds whole;

  /// Seven arrays over the chunks: their centres from that of `whole`, their half-sides, and their reaches.
  simd::Buffer<float> chunks;

  [[nodiscard]] std::uint32_t chunk_count() const { return (count + chunk_size - 1) / chunk_size; }

  void resize(std::uint32_t size);

  /// Sets `whole` and `chunks` from the positions and reaches.
  void measure();
};

}  // namespace starling::space
