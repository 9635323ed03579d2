#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/vec3.hpp"

// Inside a cell, particles lie in the order of a balanced k-d tree. Its shape follows from their number
// alone, so the tree is never stored, and every leaf but the last fills whole vectors.
namespace starling::space {

inline constexpr std::uint32_t chunk_size = 16;

/// So few particles are left in any order.
inline constexpr std::uint32_t least_kd_range = 8;

/// A node of the tree: the particles from `begin` up to `end`.
struct Range {
  std::uint32_t begin = 0, end = 0;

  [[nodiscard]] std::uint32_t size() const { return end - begin; }
  [[nodiscard]] bool overlaps(const Range& other) const { return begin < other.end && other.begin < end; }

  /// Where its second child starts: at a chunk's start, for as long as there are several.
  [[nodiscard]] std::uint32_t middle() const {
    return begin +
           (size() > chunk_size ? (size() + 2 * chunk_size - 1) / (2 * chunk_size) * chunk_size : size() / 2);
  }
  [[nodiscard]] Range lower() const { return {begin, middle()}; }
  [[nodiscard]] Range upper() const { return {middle(), end}; }
};

struct NamedPoint {
  Vec3d position;
  std::uint64_t id;
};

/// The indices of `points` in tree order. IDs break ties, so the order they come in does not matter.
std::vector<std::uint32_t> kd_order(std::span<const NamedPoint> points);

}  // namespace starling::space
