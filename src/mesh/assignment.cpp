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

/// In mesh spacings: how far rounding may have left a particle outside its top leaf's box.
constexpr double slack = 1e-3;

/// In mesh spacings: the indices of anything nearer the origin fit an int.
constexpr double farthest = 1e9;

void add_cloud(const Place& place, float mass, const Patch& patch, std::int64_t* values) {
  const auto wx = cloud_weights<cloud_order>(place.rest.x);
  const auto wy = cloud_weights<cloud_order>(place.rest.y);
  const auto wz = cloud_weights<cloud_order>(place.rest.z);
  const std::size_t plane = patch.area(), line = patch.size.z;
  std::int64_t* corner = values + patch.index_of(place.first);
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
      throw RunError("A particle at ({}, {}, {}) lies outside the box that its top leaf gave the mesh.",
                     position.x, position.y, position.z);
    }
    int point = static_cast<int>(at);
    point -= static_cast<int>(at < point);
    place.first[axis] = point;
    place.rest[axis] = static_cast<float>(at - point);
  }
  return place;
}

}  // namespace

Patch patch_under(const TopLeaf& top_leaf, double points_per_length) {
  Patch patch{top_leaf.owner, {}, {}};
  if (top_leaf.box.empty()) return patch;
  double volume = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const double low = std::floor(top_leaf.box.low[axis] * points_per_length + shift - slack);
    const double high = std::floor(top_leaf.box.high[axis] * points_per_length + shift + slack);
    volume *= high - low + cloud_order;
    const bool fits =
        low > -farthest && high < farthest && volume < std::numeric_limits<std::uint32_t>::max();
    if (!fits) {
      throw RunError("The particles of one top leaf reach from {} to {}, which is too far for the mesh.",
                     top_leaf.box.low[axis], top_leaf.box.high[axis]);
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

}  // namespace starling::mesh
