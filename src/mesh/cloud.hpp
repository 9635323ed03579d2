#pragma once

#include <array>
#include <cmath>

// Along each axis, a particle is shared among as many consecutive mesh points as its cloud's order: 1 is the
// nearest point, 2 cloud-in-cell and 3 the triangular cloud.
namespace starling::mesh {

/// Add this to a position in mesh spacings. The whole part is then the cloud's first point, and the rest
/// gives its weights.
constexpr double cloud_shift(int order) { return 1 - 0.5 * order; }

template <int Order>
constexpr std::array<float, Order> cloud_weights([[maybe_unused]] float rest) {
  if constexpr (Order == 1) {
    return {1};
  } else if constexpr (Order == 2) {
    return {1 - rest, rest};
  } else {
    static_assert(Order == 3);
    return {0.5F * (1 - rest) * (1 - rest), 0.5F + rest * (1 - rest), 0.5F * rest * rest};
  }
}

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
