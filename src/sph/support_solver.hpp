#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace starling::sph {

/// Finds the support H at which the weighted neighbour count, the sum of w(r / H), reaches its target.
/// The count rises with H, so Newton steps can be kept within a bracket and the solve always ends.
class SupportSolver {
 public:
  struct Goal {
    float count;
    float least, most;  ///< The support is held between these.
  };

  explicit SupportSolver(float guess) : support_(guess) {}

  [[nodiscard]] float support() const { return support_; }

  /// The next support, given the count and its derivative by ln H at the present one.
  [[nodiscard]] float propose(const Goal& goal, float count, float derivative) {
    (count < goal.count ? low_ : high_) = support_;
    const float step = (goal.count - count) / std::max(derivative, std::numeric_limits<float>::epsilon());
    float next = support_ * std::clamp(1 + step, 0.5F, 2.0F);
    if (next != support_ && (next <= low_ || next >= high_)) next = 0.5F * (low_ + high_);
    return std::min(std::max(next, goal.least), goal.most);
  }

  [[nodiscard]] bool is_within(float tolerance, float next) const {
    return std::abs(next - support_) <= tolerance * support_;
  }

  void move_to(float next) { support_ = next; }

 private:
  float support_;
  float low_ = 0, high_ = std::numeric_limits<float>::infinity();
};

}  // namespace starling::sph
