#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <span>

#include "base/vec3.hpp"

namespace starling::coulomb {

/// A cube that is cut into 1024^3 boxes, numbered along Morton's curve.
struct Cube {
  static constexpr int levels = 10, bits = 3 * levels, boxes = 1 << levels;

  Vec3d low;
  double side = 1;

  /// `scale` is boxes / side.
  [[nodiscard]] std::uint32_t key_of(const Vec3d& point, double scale) const {
    const auto along = [scale](double offset) {
      return spread[std::min(static_cast<int>(offset * scale), boxes - 1)];
    };
    return along(point.x - low.x) << 2U | along(point.y - low.y) << 1U | along(point.z - low.z);
  }

  /// Of the box that holds the keys which differ only in their last `shift` bits.
  [[nodiscard]] double side_at(int shift) const { return side / (boxes >> (shift + 2) / 3); }

  /// Likewise, if the box is a cube.
  [[nodiscard]] Vec3d centre_at(std::uint32_t key, int shift) const {
    Vec3<int> place;
    for (int bit = bits - 1; bit >= shift; --bit)
      place[2 - bit % 3] = 2 * place[2 - bit % 3] + (key >> bit & 1U);
    return low + (place.as<double>() + Vec3d::all(0.5)) * side_at(shift);
  }

 private:
  static constexpr auto spread = [] {
    std::array<std::uint32_t, boxes> table{};
    for (std::uint32_t i = 1; i < table.size(); ++i) table[i] = table[i / 2] << 3U | (i & 1U);
    return table;
  }();
};

struct Keyed {
  std::uint32_t key, index;
};

/// A stable radix sort of `from` into `to`. It overwrites both.
inline void sort_by_key(std::span<Keyed> from, std::span<Keyed> to) {
  const auto digit = [](const Keyed& item, int pass) {
    return item.key >> (pass * Cube::levels) & (Cube::boxes - 1U);
  };
  std::array<std::array<std::uint32_t, Cube::boxes>, 3> starts{};
  for (const Keyed& item : from) {
    for (int pass = 0; pass < 3; ++pass) ++starts[pass][digit(item, pass)];
  }
  for (int pass = 0; pass < 3; ++pass, std::swap(from, to)) {
    std::exclusive_scan(starts[pass].begin(), starts[pass].end(), starts[pass].begin(), 0U);
    for (const Keyed& item : from) to[starts[pass][digit(item, pass)]++] = item;
  }
}

}  // namespace starling::coulomb
