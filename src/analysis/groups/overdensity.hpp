#pragma once

#include <cmath>
#include <numbers>
#include <span>

#include "analysis/groups/metric.hpp"
#include "analysis/groups/tree.hpp"
#include "comm/world.hpp"

namespace starling::groups {

struct Sphere {
  Vec3d centre;
  double density;  ///< Its mean, and comoving.
  double mass;

  [[nodiscard]] double radius() const { return std::cbrt(mass / (4 * std::numbers::pi / 3 * density)); }
};

/// Replaces each sphere's mass by that of all ranks' `matter` within its radius, until it no longer changes.
/// The radius thus moves one way, to the first place where the mean density is the sphere's. Collective.
void fit_spheres(std::span<Sphere> spheres, const Tree& matter, const Metric& metric,
                 const comm::World& world, tasks::Scheduler& scheduler);

}  // namespace starling::groups
