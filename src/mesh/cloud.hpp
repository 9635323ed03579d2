#pragma once

#include <array>
#include <cmath>

namespace starling::mesh {

/// The share of a particle that each of `Order` consecutive mesh points takes along one axis: 1 is the
/// nearest point, 2 cloud-in-cell and 3 the triangular cloud (Hockney & Eastwood 1988, chapter 5).
template <int Order>
struct Cloud {
  static_assert(Order >= 1 && Order <= 3);

  /// Add this to a position in mesh spacings. The whole part is then the first point, and the rest is the
  /// argument of weights().
  static constexpr double shift = 1 - 0.5 * Order;

  static constexpr std::array<float, Order> weights([[maybe_unused]] float rest) {
    if constexpr (Order == 1) {
      return {1};
    } else if constexpr (Order == 2) {
      return {1 - rest, rest};
    } else {
      return {0.5F * (1 - rest) * (1 - rest), 0.5F + rest * (1 - rest), 0.5F * rest * rest};
    }
  }
};

/// A cloud's Fourier transform along one axis, for a wave that turns by `phase` from point to point.
inline double window(int order, double phase) {
  return phase == 0 ? 1 : std::pow(std::sin(phase / 2) / (phase / 2), order);
}

/// The sum of the squared window over a wave and all its aliases.
inline double aliased_window_power(int order, double phase) {
  const double s = std::pow(std::sin(phase / 2), 2);
  return order == 1 ? 1 : (order == 2 ? 1 - 2 * s / 3 : 1 - s + 2 * s * s / 15);
}

}  // namespace starling::mesh
