#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/groups/metric.hpp"
#include "analysis/groups/tree.hpp"
#include "physics/hydro/kernel.hpp"

namespace starling::groups {

/// Solves sum_j w(r_j / H) = (support_ratio eta)^dimension / norm for the support H of a kernel.
///
/// The answer is the least H with 24 significant bits at which the sum is large enough. The sum is in
/// integers. So the answer depends neither on the order of the r_j, nor on those beyond it, nor on the limit
/// below which it is sought. Where there is none, the limit is returned, rounded down to 24 bits.
class SupportSolver {
 public:
  SupportSolver(const Kernel& kernel, float eta);

  [[nodiscard]] double solve(std::span<const double> distances, double limit) const;

  /// The same for the points of a tree, around `centre`. It leaves in `distances` those within the answer.
  double search(const Tree& tree, const Metric& metric, const Vec3d& centre, double limit,
                std::vector<double>& distances) const;

 private:
  [[nodiscard]] std::uint64_t weight(std::span<const double> distances, double support) const;

  Kernel kernel_;
  std::uint64_t wanted_;
};

}  // namespace starling::groups
