#pragma once

#include <numbers>

// The cubic spline is W(r) = kernel_norm w(r / H) / H^3. Its support is H = support_ratio h, where h is the
// smoothing length of Dehnen & Aly (2012).
namespace starling::sph {

inline constexpr float support_ratio = 1.825742F;
inline constexpr float kernel_norm = 16 / std::numbers::pi_v<float>;
inline constexpr float central_weight = 0.5F;  ///< w(0).

/// The sum of w over a particle and its neighbours when h is eta mean separations.
constexpr float wanted_weight(float eta) {
  const float separations = support_ratio * eta;
  return separations * separations * separations / kernel_norm;
}

}  // namespace starling::sph
