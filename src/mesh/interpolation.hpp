#pragma once

#include <span>
#include <vector>

#include "mesh/assignment.hpp"

// From the potential on a patch of the mesh to the field at one top leaf's particles.
namespace starling::mesh {

/// Fourth-order central differences: the weights of the points one and two spacings ahead.
inline constexpr float near_difference = 2.0F / 3, far_difference = -1.0F / 12;
inline constexpr int difference_reach = 2;

/// Turn the mesh's units into the caller's.
struct FieldUnits {
  float acceleration, potential, potential_offset;
};

/// The patch covers all points within difference_reach of the clouds.
std::vector<AccelerationAndPotential> interpolate(std::span<const Place> places, const Patch& patch,
                                                  std::span<const float> potential, const FieldUnits& units);

}  // namespace starling::mesh
