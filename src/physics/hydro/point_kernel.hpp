#pragma once

#include <cstdint>
#include <span>

#include "physics/hydro/kernel.hpp"

namespace starling::sph {

/// A kernel around a star or another point that is no gas particle.
class PointKernel {
 public:
  PointKernel(const Kernel& kernel, float eta);

  /// w(q).
  [[nodiscard]] double shape(double q) const;

  /// Solves sum_j w(r_j / H) = (support_ratio eta)^dimension / norm for the support H.
  ///
  /// The answer is the least H with 24 significant bits at which the sum is large enough. The sum is in
  /// integers. So the answer depends neither on the order of the r_j, nor on those beyond it, nor, without a
  /// `tolerance`, on the limit below which it is sought. Where there is none, the limit is returned, rounded
  /// down to 24 bits.
  [[nodiscard]] double solve(std::span<const double> distances, double limit, double tolerance = 0) const;

  /// Whether there is an answer up to this support.
  [[nodiscard]] bool is_filled(std::span<const double> distances, double support) const;

 private:
  [[nodiscard]] std::uint64_t weight(std::span<const double> distances, double support) const;

  Kernel kernel_;
  std::uint64_t wanted_;
};

}  // namespace starling::sph
