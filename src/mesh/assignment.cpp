#include "mesh/assignment.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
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
      throw RunError("A particle at ({}, {}, {}) lies outside the box that its cell gave the mesh.",
                     position.x, position.y, position.z);
    }
    int point = static_cast<int>(at);
    point -= static_cast<int>(at < point);
    place.first = place.first * patch.size[axis] + (point - patch.first[axis]);
    place.rest[axis] = static_cast<float>(at - point);
  }
  return place;
}

void differentiate_line(const float* __restrict potential, const Patch& wide, int count,
                        Field* __restrict fields) {
  const auto plane = static_cast<std::ptrdiff_t>(wide.area());
  const std::ptrdiff_t line = wide.size.z;
  for (int k = 0; k < count; ++k) {
    const auto descent = [at = potential + k](std::ptrdiff_t step) {
      return near_difference * (at[-step] - at[step]) + far_difference * (at[-2 * step] - at[2 * step]);
    };
    fields[k] = {{descent(plane), descent(line), descent(1)}, potential[k]};
  }
}

Aligned<Field> differentiate(const Patch& patch, std::span<const float> potential) {
  const Patch wide = patch.widened(difference_reach);
  Aligned<Field> fields(patch.volume());
  for (int i = 0; i < patch.size.x; ++i) {
    for (int j = 0; j < patch.size.y; ++j) {
      const std::size_t from =
          (i + difference_reach) * wide.area() + (j + difference_reach) * wide.size.z + difference_reach;
      differentiate_line(&potential[from], wide, patch.size.z,
                         fields.data() + i * patch.area() + j * patch.size.z);
    }
  }
  return fields;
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
      throw RunError("The particles of one cell reach from {} to {}, which is too far for the mesh.",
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
  const Aligned<Field> on_mesh = differentiate(patch, potential);
  std::vector<Field> fields(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    Field sum{};
    for_each_point(places[i], patch, [&](std::size_t point, float weight) {
      sum.acceleration += weight * on_mesh.data()[point].acceleration;
      sum.potential += weight * on_mesh.data()[point].potential;
    });
    fields[i] = {units.acceleration * sum.acceleration,
                 units.potential * sum.potential + units.potential_offset};
  }
  return fields;
}

}  // namespace starling::mesh
