#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mesh/long_range.hpp"
#include "mesh/patches.hpp"

// From one top leaf's particles to its patch of the mesh.
namespace starling::mesh {

/// The triangular cloud, whose force errors are a fifth of cloud-in-cell's for a third more time.
/// The same cloud serves both ways, so momentum is conserved.
inline constexpr int cloud_order = 3;

/// Where a particle's cloud lies on the unwrapped mesh.
struct Place {
  Vec3<int> first;
  Vec3f rest;
};

/// The points that the clouds of a top leaf's particles can touch.
Patch patch_under(const TopLeaf& top_leaf, double points_per_length);

/// A particle off the patch is a RunError.
std::vector<Place> locate(std::span<const Mass> masses, const Patch& patch, double points_per_length);

/// Sets `values` to the masses on the patch, times `mass_scale`.
void deposit(std::span<const Mass> masses, std::span<const Place> places, const Patch& patch,
             double mass_scale, std::span<std::int64_t> values);

}  // namespace starling::mesh
