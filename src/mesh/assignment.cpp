#include "mesh/assignment.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <limits>

#include "base/error.hpp"
#include "mesh/cloud.hpp"

namespace starling::mesh {
namespace {

constexpr double shift = cloud_shift(cloud_order);

/// In mesh spacings: how far rounding may have left a particle outside its block's box.
constexpr double slack = 1e-3;

/// In mesh spacings: the indices of anything nearer the origin fit an int.
constexpr double farthest = 1e9;

/// In the patch's values.
std::size_t index_of(const Vec3<int>& point, const Patch& patch) {
  const Vec3<int> within = point - patch.first;
  return within.x * patch.area() + static_cast<std::size_t>(within.y) * patch.size.z + within.z;
}

void add_cloud(const Place& place, float mass, const Patch& patch, std::int64_t* values) {
  const auto wx = cloud_weights<cloud_order>(place.rest.x);
  const auto wy = cloud_weights<cloud_order>(place.rest.y);
  const auto wz = cloud_weights<cloud_order>(place.rest.z);
  const std::size_t plane = patch.area(), line = patch.size.z;
  std::int64_t* corner = values + index_of(place.first, patch);
  for (int i = 0; i < cloud_order; ++i) {
    for (int j = 0; j < cloud_order; ++j) {
      const float share = mass * wx[i] * wy[j];
      for (int k = 0; k < cloud_order; ++k)
        corner[i * plane + j * line + k] += static_cast<std::int64_t>(share * wz[k]);
    }
  }
}

Place place_of(const Vec3d& position, const Patch& patch, double points_per_length) {
  Place place{};
  for (int axis = 0; axis < 3; ++axis) {
    const double at = position[axis] * points_per_length + shift;
    const bool on_patch =
        at >= patch.first[axis] && at < patch.first[axis] + patch.size[axis] - cloud_order + 1;
    if (!on_patch) {
      throw RunError("A particle at ({}, {}, {}) lies outside the box that its block gave the mesh.",
                     position.x, position.y, position.z);
    }
    int point = static_cast<int>(at);
    point -= static_cast<int>(at < point);
    place.first[axis] = point;
    place.rest[axis] = static_cast<float>(at - point);
  }
  return place;
}

/// A cloud's three points along z, and one that is not used.
using Row [[gnu::vector_size(16)]] = float;

Row row_at(const float* values) {
  Row row;
  std::memcpy(&row, values, sizeof(Row));
  return row;
}

constexpr int stencil_size = cloud_order + 2 * difference_reach;

/// The weights that give a cloud's mean descent along one axis, from two points before its first.
std::array<float, stencil_size> descent_weights(const std::array<float, cloud_order>& w) {
  static_assert(cloud_order == 3 && difference_reach == 2);
  constexpr float near = near_difference, far = far_difference;
  return {far * w[0],           near * w[0] + far * w[1],  near * w[1] + far * w[2],
          near * (w[2] - w[0]), -near * w[1] - far * w[0], -near * w[2] - far * w[1],
          -far * w[2]};
}

/// A mesh is seldom in the cache, and the processor cannot foresee these lines.
[[gnu::always_inline]] inline void prefetch_cloud(const float* corner, const Patch& patch) {
  const auto plane = static_cast<std::ptrdiff_t>(patch.area());
  const std::ptrdiff_t line = patch.size.z;
  for (int i = -difference_reach; i < cloud_order + difference_reach; ++i) {
    for (int j = 0; j < cloud_order; ++j) {
      __builtin_prefetch(corner + i * plane + j * line + 1);
      __builtin_prefetch(corner + j * plane + i * line + 1);
    }
  }
}

/// The descent of the potential along each axis, and the potential, summed over the cloud that starts at
/// `corner`. Meshes are often much finer than the particles, so differences are taken only here.
Field sum_cloud(const float* corner, const Vec3f& rest, const Patch& patch) {
  const auto plane = static_cast<std::ptrdiff_t>(patch.area());
  const std::ptrdiff_t line = patch.size.z;
  const auto wx = cloud_weights<cloud_order>(rest.x), wy = cloud_weights<cloud_order>(rest.y),
             wz = cloud_weights<cloud_order>(rest.z);
  const auto dx = descent_weights(wx), dy = descent_weights(wy), dz = descent_weights(wz);
  // The potential may be far larger than its differences, which must not drown in its rounding.
  const float level = *corner;
  const auto blend = [level](const float* at, std::ptrdiff_t step, const auto& w) {
    return w[0] * (row_at(at) - level) + w[1] * (row_at(at + step) - level) +
           w[2] * (row_at(at + 2 * step) - level);
  };

  Row x{}, y{}, before{}, after{};
  for (int i = 0; i < stencil_size; ++i) {
    x += dx[i] * blend(corner + (i - difference_reach) * plane, line, wy);
    y += dy[i] * blend(corner + (i - difference_reach) * line, plane, wx);
  }
  for (int i = 0; i < cloud_order; ++i) {
    before += wx[i] * blend(corner + i * plane - difference_reach, line, wy);
    after += wx[i] * blend(corner + i * plane + difference_reach, line, wy);
  }
  const auto weigh = [](const float* w, Row row) { return w[0] * row[0] + w[1] * row[1] + w[2] * row[2]; };
  const float z = weigh(dz.data(), before) + dz[3] * before[3] + weigh(&dz[4], after);
  return {{weigh(wz.data(), x), weigh(wz.data(), y), z},
          level + weigh(wz.data(), Row{before[2], before[3], after[0]})};
}

}  // namespace

Patch patch_under(const Block& block, double points_per_length) {
  Patch patch{block.owner, {}, {}};
  if (block.box.empty()) return patch;
  double volume = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const double low = std::floor(block.box.low[axis] * points_per_length + shift - slack);
    const double high = std::floor(block.box.high[axis] * points_per_length + shift + slack);
    volume *= high - low + cloud_order;
    const bool fits =
        low > -farthest && high < farthest && volume < std::numeric_limits<std::uint32_t>::max();
    if (!fits) {
      throw RunError(
          "The particles of one block of cells reach from {} to {}, which is too far for the mesh.",
          block.box.low[axis], block.box.high[axis]);
    }
    patch.first[axis] = static_cast<int>(low);
    patch.size[axis] = static_cast<int>(high - low) + cloud_order;
  }
  return patch;
}

std::vector<Place> locate(std::span<const Mass> masses, const Patch& patch, double points_per_length) {
  std::vector<Place> places(masses.size());
  for (std::size_t i = 0; i < masses.size(); ++i)
    places[i] = place_of(masses[i].position, patch, points_per_length);
  return places;
}

void deposit(std::span<const Mass> masses, std::span<const Place> places, const Patch& patch,
             double mass_scale, std::span<std::int64_t> values) {
  std::ranges::fill(values, 0);
  for (std::size_t i = 0; i < masses.size(); ++i)
    add_cloud(places[i], static_cast<float>(masses[i].mass * mass_scale), patch, values.data());
}

std::vector<Field> interpolate(std::span<const Place> places, const Patch& patch,
                               std::span<const float> potential, const FieldUnits& units) {
  constexpr std::size_t ahead = 4;
  const auto corner = [&](std::size_t i) { return &potential[index_of(places[i].first, patch)]; };
  std::vector<Field> fields(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    prefetch_cloud(corner(std::min(i + ahead, places.size() - 1)), patch);
    const Field sum = sum_cloud(corner(i), places[i].rest, patch);
    fields[i] = {units.acceleration * sum.acceleration,
                 units.potential * sum.potential + units.potential_offset};
  }
  return fields;
}

}  // namespace starling::mesh
