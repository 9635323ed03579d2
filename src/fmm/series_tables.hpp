#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/vec3.hpp"
#include "fmm/expansion.hpp"

// Expansions whose order is chosen at run time. They have the terms of expansion.hpp, each multiplied by
//
//   N_n^m = sqrt((2 - [m = 0]) (n - m)! (n + m)!),
//
// which makes them Schmidt's harmonics Y. Those are all of one size, so floats hold any order, and a rotation
// acts on them as an orthogonal matrix. A multipole is the sum of q Y(y), and a local expansion L stands for
// the potential L . Y(x). Both are in units of their node's radius.
namespace starling::fmm {

inline constexpr int most_order = 32;

double schmidt_factor(int n, int m);

/// Y at a point, to any order.
std::vector<double> schmidt_harmonics(int order, const Vec3d& point);

/// The terms of one degree that swapping x and z makes from certain others: every second m from `to` up to n,
/// from every second m from `from`. A negative `step` means the imaginary parts, which are stored backwards.
struct SwapBlock {
  int to, rows, from, columns, step;
};

constexpr std::array<SwapBlock, 4> swap_blocks(int n) {
  const auto block = [n](int to, int from, int sign) {
    return SwapBlock{sign * to, (n + 2 - to) / 2, sign * from, (n + 2 - from) / 2, 2 * sign};
  };
  const int odd = n % 2;
  return {block(0, odd, 1), block(1, 1 - odd, 1), block(1, 2 - odd, -1), block(2, 1 + odd, -1)};
}

template <class Real>
struct SeriesTables {
  explicit SeriesTables(int highest);

  /// Y_n^m = first z Y_(n-1)^m - second r^2 Y_(n-2)^m, and Y_m^m = first (x + iy) Y_(m-1)^(m-1).
  struct Recurrence {
    Real first, second;
  };

  /// Adds factor L[from] to term `to` of L's derivative along an axis.
  struct Derivative {
    std::uint16_t to, from, axis;
    Real factor;
  };

  /// The place of [m][k][n] in the tables of the two translations along z.
  [[nodiscard]] std::size_t at(int m, int k, int n) const { return (m * (order + 1) + k) * (order + 1) + n; }

  int order;
  std::vector<Recurrence> recurrences;  ///< By real_part(n, m).
  std::vector<Derivative> derivatives;
  std::vector<std::vector<Real>> swaps;  ///< By degree: its four blocks, column by column.
  std::vector<Real> across;              ///< M2L from degree k to n, over a unit distance.
  std::vector<Real> outward;             ///< M2M from degree k to n, less the distance to the power n - k.
};

}  // namespace starling::fmm
