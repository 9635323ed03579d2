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

/// Calls visit(index in the patch, weight) for each point of a cloud.
void for_each_point(const Place& place, const Patch& patch, const auto& visit) {
  const auto wx = cloud_weights<cloud_order>(place.rest.x);
  const auto wy = cloud_weights<cloud_order>(place.rest.y);
  const auto wz = cloud_weights<cloud_order>(place.rest.z);
  for (int i = 0; i < cloud_order; ++i) {
    for (int j = 0; j < cloud_order; ++j) {
      const std::size_t line = place.first + i * patch.area() + j * patch.size.z;
      for (int k = 0; k < cloud_order; ++k) visit(line + k, wx[i] * wy[j] * wz[k]);
    }
  }
}

Place locate(const Vec3d& position, const Patch& patch, double points_per_length) {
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
    place.first = place.first * patch.size[axis] + (point - patch.first[axis]);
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

/// The descent of the potential along each axis, and the potential, summed over the cloud that starts at
/// `corner`. Meshes are often much finer than the particles, so differences are taken only here.
Field sum_cloud(const float* corner, const Vec3f& rest, const Patch& wide) {
  static_assert(cloud_order == 3 && difference_reach == 2);
  const auto plane = static_cast<std::ptrdiff_t>(wide.area());
  const std::ptrdiff_t line = wide.size.z;
  const auto wx = cloud_weights<cloud_order>(rest.x), wy = cloud_weights<cloud_order>(rest.y),
             wz = cloud_weights<cloud_order>(rest.z);
  Row x{}, y{}, z{}, potential{};
  for (int i = 0; i < cloud_order; ++i) {
    for (int j = 0; j < cloud_order; ++j) {
      const float* at = corner + i * plane + j * line;
      const auto descent = [at](std::ptrdiff_t step) {
        return near_difference * (row_at(at - step) - row_at(at + step)) +
               far_difference * (row_at(at - 2 * step) - row_at(at + 2 * step));
      };
      const float weight = wx[i] * wy[j];
      x += weight * descent(plane);
      y += weight * descent(line);
      z += weight * descent(1);
      potential += weight * row_at(at);
    }
  }
  const auto along_z = [&](Row row) { return wz[0] * row[0] + wz[1] * row[1] + wz[2] * row[2]; };
  return {{along_z(x), along_z(y), along_z(z)}, along_z(potential)};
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

std::vector<Place> deposit(std::span<const Mass> masses, const Patch& patch, double points_per_length,
                           double mass_scale, std::span<std::int64_t> values) {
  std::ranges::fill(values, 0);
  std::vector<Place> places(masses.size());
  for (std::size_t i = 0; i < masses.size(); ++i) {
    places[i] = locate(masses[i].position, patch, points_per_length);
    const auto mass = static_cast<float>(masses[i].mass * mass_scale);
    for_each_point(places[i], patch, [&](std::size_t point, float weight) {
      values[point] += static_cast<std::int64_t>(weight * mass);
    });
  }
  return places;
}

std::vector<Field> interpolate(std::span<const Place> places, const Patch& patch,
                               std::span<const float> potential, const FieldUnits& units) {
  const Patch wide = patch.widened(difference_reach);
  const float* origin =
      potential.data() + (wide.volume() > 0 ? difference_reach * (wide.area() + wide.size.z + 1) : 0);
  const auto area = static_cast<std::uint32_t>(patch.area()), line = static_cast<std::uint32_t>(patch.size.z);
  std::vector<Field> fields(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    const std::uint32_t x = places[i].first / area, y = places[i].first % area / line,
                        z = places[i].first % line;
    const Field sum =
        sum_cloud(origin + x * wide.area() + std::size_t{y} * wide.size.z + z, places[i].rest, wide);
    fields[i] = {units.acceleration * sum.acceleration,
                 units.potential * sum.potential + units.potential_offset};
  }
  return fields;
}

}  // namespace starling::mesh
