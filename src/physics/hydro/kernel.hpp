#pragma once

#include <array>
#include <cstdint>
#include <numbers>

namespace starling {

enum class KernelName : std::uint8_t { cubic, quartic, quintic, wendland_c2, wendland_c4, wendland_c6 };

/// An SPH kernel in the conventions of Dehnen & Aly (2012): W(r) = norm w(r / H) / H^dimension, with
///
///   w(q) = polynomial(q) * sum of weight * max(knot - q, 0)^power,
///
/// and the support H = support_ratio h for the smoothing length h.
struct Kernel {
  struct Piece {
    float knot = 0, weight = 0;
  };

  KernelName name;
  int dimension;
  float support_ratio;
  float norm;
  int power;
  std::array<Piece, 3> pieces{{{1, 1}}};
  std::array<float, 4> polynomial{1};  ///< From the constant term up.

  [[nodiscard]] constexpr float to_dimension(float length) const {
    return dimension == 3 ? length * length * length : (dimension == 2 ? length * length : length);
  }

  /// The sum of w over a particle and its neighbours when h is eta mean separations.
  [[nodiscard]] constexpr float wanted_weight(float eta) const {
    return to_dimension(support_ratio * eta) / norm;
  }

  /// w(0).
  [[nodiscard]] constexpr float central_weight() const {
    float sum = 0;
    for (auto [knot, weight] : pieces) {
      for (int n = 0; n < power; ++n) weight *= knot;
      sum += weight;
    }
    return sum;
  }
};

/// Wendland's functions take one form in 1D and another in 2D and 3D.
constexpr Kernel make_kernel(KernelName name, int dimension) {
  const auto kernel = [&](std::array<float, 3> ratios, std::array<float, 3> norms, int power) {
    const float norm = norms[dimension - 1] / (dimension == 1 ? 1 : std::numbers::pi_v<float>);
    return Kernel{name, dimension, ratios[dimension - 1], norm, power};
  };
  const auto spline = [](Kernel shape, Kernel::Piece second, Kernel::Piece third) {
    shape.pieces = {{{1, 1}, second, third}};
    return shape;
  };
  const auto wendland = [&](Kernel shape, std::array<float, 4> on_a_line, std::array<float, 4> otherwise) {
    shape.power -= dimension == 1 ? 1 : 0;
    shape.polynomial = dimension == 1 ? on_a_line : otherwise;
    return shape;
  };
  switch (name) {
    case KernelName::quartic:
      return spline(
          kernel({1.936492F, 1.977173F, 2.018932F}, {3125.F / 768, 46875.F / 2398, 15625.F / 512}, 4),
          {0.6F, -5}, {0.2F, 10});
    case KernelName::quintic:
      return spline(kernel({2.121321F, 2.158131F, 2.195775F}, {243.F / 40, 15309.F / 478, 2187.F / 40}, 5),
                    {2.F / 3, -6}, {1.F / 3, 15});
    case KernelName::wendland_c2:
      return wendland(kernel({1.620185F, 1.897367F, 1.936492F}, {1.25F, 7, 10.5F}, 4), {1, 3}, {1, 4});
    case KernelName::wendland_c4:
      return wendland(kernel({1.936492F, 2.171239F, 2.207940F}, {1.5F, 9, 495.F / 32}, 6), {1, 5, 8},
                      {1, 6, 35.F / 3});
    case KernelName::wendland_c6:
      return wendland(kernel({2.207940F, 2.415230F, 2.449490F}, {55.F / 32, 78.F / 7, 1365.F / 64}, 8),
                      {1, 7, 19, 21}, {1, 8, 25, 32});
    default:
      return spline(kernel({1.732051F, 1.778002F, 1.825742F}, {8.F / 3, 80.F / 7, 16}, 3), {0.5F, -4}, {});
  }
}

}  // namespace starling
