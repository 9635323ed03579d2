#pragma once

#include <cmath>

namespace starling::groups {

/// Sums are of integers, so their order does not matter.
using Fixed = __int128;

/// Turns values up to a bound into integers of 80 bits, which leaves room to add 2^46 of them.
class Scale {
 public:
  explicit Scale(double bound) : factor_(bound > 0 ? std::ldexp(1.0, 80 - std::ilogb(bound)) : 1) {}

  [[nodiscard]] Fixed fix(double value) const { return static_cast<Fixed>(value * factor_); }
  [[nodiscard]] double real(Fixed sum) const { return static_cast<double>(sum) / factor_; }

 private:
  double factor_;
};

}  // namespace starling::groups
