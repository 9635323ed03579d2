#pragma once

#include <cmath>

namespace starling {

/// A sum in fixed point, which does not depend on the order of its terms. It has 64 bits after the point.
class ExactSum {
 public:
  void operator+=(double term) { units_ += static_cast<Wide>(term * 0x1p64); }
  void operator+=(const ExactSum& other) { units_ += other.units_; }
  [[nodiscard]] double value() const { return static_cast<double>(units_) * 0x1p-64; }

 private:
  __extension__ using Wide = __int128;
  Wide units_ = 0;
};

}  // namespace starling
