#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace starling::xs {

/// Spreads energies over [0, 1), in order. A scale that suits the data is faster, but any is right.
class Scale {
 public:
  /// A logarithmic scale needs a positive `lowest`.
  Scale(double lowest, double highest, bool logarithmic)
      : logarithmic_(logarithmic), origin_(key(lowest)), factor_(1 / (key(highest) - origin_)) {}

  [[nodiscard]] double position(double energy) const {
    // In this order, the comparisons turn what is not a number into 0.
    return std::min(std::max(0.0, (key(energy) - origin_) * factor_), 1 - 0x1p-52);
  }

  [[nodiscard]] std::uint32_t bin(double energy, std::uint32_t bins) const {
    return static_cast<std::uint32_t>(position(energy) * bins);
  }

 private:
  /// The bits of a positive double rise almost as its logarithm does.
  [[nodiscard]] double key(double energy) const {
    return logarithmic_ ? static_cast<double>(std::bit_cast<std::int64_t>(energy)) : energy;
  }

  bool logarithmic_;
  double origin_, factor_;
};

}  // namespace starling::xs
