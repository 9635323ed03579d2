#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace starling::xs {

/// Total, elastic, absorption, fission and nu-fission.
inline constexpr std::size_t channels = 5;
using Sigmas = std::array<double, channels>;

struct Point {
  double energy;
  Sigmas sigma;
};

struct SweptPoint : Point {
  /// Of the interval that starts here. It is rounded up, so that times the width it is never below 1.
  double inverse_width;
};

/// A view of one nuclide's points: at least two, whose energies never fall and differ within the first pair
/// and the last. Interval g lies between points g and g + 1.
struct Grid {
  const double* data;
  std::size_t stride;  ///< Doubles from one Point to the next.
  std::uint32_t last_interval;

  [[nodiscard]] double energy(std::size_t point) const { return data[point * stride]; }
  [[nodiscard]] double sigma(std::size_t point, std::size_t channel) const {
    return data[point * stride + 1 + channel];
  }

  /// The last of the intervals `low` to `high` that starts at or below `at`, or else `low`.
  [[nodiscard]] std::uint32_t interval(double at, std::uint32_t low, std::uint32_t high) const {
    while (low < high) {
      const std::uint32_t middle = high - (high - low) / 2;
      if (energy(middle) <= at) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }

  /// Adds `concentration` times the value at `at` of the line through interval `g`.
  void add_to(Sigmas& sums, double at, std::uint32_t g, double concentration) const {
    const double f = (energy(g + 1) - at) / (energy(g + 1) - energy(g));
    for (std::size_t k = 0; k < channels; ++k) {
      sums[k] += concentration * (sigma(g + 1, k) - f * (sigma(g + 1, k) - sigma(g, k)));
    }
  }
};

}  // namespace starling::xs
