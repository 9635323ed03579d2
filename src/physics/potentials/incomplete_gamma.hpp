#pragma once

#include <array>
#include <vector>

namespace starling::potentials {

/// The lower incomplete gamma function of one order, which is above -1 and not 0, to the rounding error.
class IncompleteGamma {
 public:
  /// From here on, the function is complete.
  static constexpr double end = 40;

  explicit IncompleteGamma(double order);

  [[nodiscard]] double order() const { return order_; }
  [[nodiscard]] double complete() const { return complete_; }

  /// The function over x^order, for x from 0 to `end`.
  [[nodiscard]] double scaled(double x) const;

 private:
  double order_, complete_;
  std::vector<std::array<double, 10>> series_;  ///< Taylor's, about the middles of equal stretches.
};

}  // namespace starling::potentials
