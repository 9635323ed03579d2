#pragma once

#include <vector>

#include "analysis/groups/metric.hpp"
#include "analysis/groups/tree.hpp"
#include "physics/hydro/point_kernel.hpp"

namespace starling::groups {

/// Solves for the kernel's support among the points of a tree. It leaves in `distances` those within the
/// answer.
double find_support(const sph::PointKernel& kernel, const Tree& tree, const Metric& metric,
                    const Vec3d& centre, double limit, std::vector<double>& distances);

}  // namespace starling::groups
