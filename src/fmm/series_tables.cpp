#include "fmm/series_tables.hpp"

#include <cmath>
#include <numbers>

namespace starling::fmm {
namespace {

double factorial(int n) { return std::tgamma(n + 1); }
double root_of_factorials(int n, int m) { return std::sqrt(factorial(n - m) * factorial(n + m)); }

SeriesTables<double>::Recurrence recurrence(int n, int m) {
  if (n == m) return {n < 2 ? 1 : std::sqrt(1 - 0.5 / n), 0};
  const double squares = n * n - m * m;
  return {(2 * n - 1) / std::sqrt(squares), std::sqrt(((n - 1) * (n - 1) - m * m) / squares)};
}

/// Projects each swapped harmonic onto the others, by Fejer's first rule. One octant serves, because a block
/// pairs only terms of equal symmetry.
std::vector<std::vector<double>> swap_matrices(int order) {
  using std::numbers::pi;
  const int half = order + 1, arcs = order / 2 + 1;
  std::vector<std::vector<double>> swaps(order + 1);
  for (int i = 0; i < half; ++i) {
    const double theta = pi * (i + 0.5) / (2 * half);
    double weight = 1;
    for (int j = 1; j <= half; ++j) weight -= 2 * std::cos(2 * j * theta) / (4 * j * j - 1);
    for (int j = 0; j < arcs; ++j) {
      const double phi = pi * (j + 0.5) / (2 * arcs);
      const Vec3d p{std::sin(theta) * std::cos(phi), std::sin(theta) * std::sin(phi), std::cos(theta)};
      const std::vector<double> plain = schmidt_harmonics(order, p);
      const std::vector<double> swapped = schmidt_harmonics(order, {p.z, p.y, p.x});
      for (int n = 0; n <= order; ++n) {
        std::size_t next = 0;
        swaps[n].resize(terms_up_to(n));
        for (const auto [to, rows, from, columns, step] : swap_blocks(n)) {
          for (int c = 0; c < columns; ++c) {
            const double factor = plain[real_part(n, from + c * step)] * weight * (2 * n + 1) / (half * arcs);
            for (int r = 0; r < rows; ++r) swaps[n][next++] += factor * swapped[real_part(n, to + r * step)];
          }
        }
      }
    }
  }
  return swaps;
}

/// From dR_n^m/dz = R_(n-1)^m and (d/dx -+ i d/dy) R_n^m = +-R_(n-1)^(m-+1).
template <class Derivative>
void list_derivatives(int n, int m, std::vector<Derivative>& list) {
  for (const int change : {-1, 0, 1}) {
    const int l = m + change;
    if (l < 0 || l >= n) continue;
    const double factor = schmidt_factor(n, m) / schmidt_factor(n - 1, l) * (change == 0 || m == 0 ? 1 : 0.5);
    // A negative m or l picks the imaginary part.
    const auto add = [&](int axis, int to_sign, int from_sign, int sign) {
      if ((to_sign < 0 && l == 0) || (from_sign < 0 && m == 0)) return;
      list.push_back({static_cast<std::uint16_t>(real_part(n - 1, to_sign * l)),
                      static_cast<std::uint16_t>(real_part(n, from_sign * m)),
                      static_cast<std::uint16_t>(axis),
                      static_cast<decltype(Derivative::factor)>(sign * factor)});
    };
    for (const int part : {1, -1}) {
      if (change == 0) {
        add(2, part, part, 1);
      } else {
        add(0, part, part, -change);
        add(1, part, -part, part);
      }
    }
  }
}

}  // namespace

double schmidt_factor(int n, int m) { return (m == 0 ? 1 : std::numbers::sqrt2) * root_of_factorials(n, m); }

std::vector<double> schmidt_harmonics(int order, const Vec3d& point) {
  std::vector<double> y(terms_up_to(order));
  y[0] = 1;
  for (int n = 1; n <= order; ++n) {
    for (int m = 1 - n; m < n; ++m) {
      const auto [first, second] = recurrence(n, std::abs(m));
      y[real_part(n, m)] = first * point.z * y[real_part(n - 1, m)];
      if (std::abs(m) < n - 1) y[real_part(n, m)] -= second * dot(point, point) * y[real_part(n - 2, m)];
    }
    const double real = y[real_part(n - 1, n - 1)], imaginary = n == 1 ? 0 : y[imaginary_part(n - 1, n - 1)];
    y[real_part(n, n)] = recurrence(n, n).first * (point.x * real - point.y * imaginary);
    y[imaginary_part(n, n)] = recurrence(n, n).first * (point.y * real + point.x * imaginary);
  }
  return y;
}

template <class Real>
SeriesTables<Real>::SeriesTables(int highest)
    : order(highest), recurrences(terms_up_to(order)), across(at(order + 1, 0, 0)), outward(across.size()) {
  for (const std::vector<double>& swap : swap_matrices(order)) swaps.emplace_back(swap.begin(), swap.end());
  for (int n = 0; n <= order; ++n) {
    for (int m = 0; m <= n; ++m) {
      const auto [first, second] = recurrence(n, m);
      recurrences[real_part(n, m)] = {static_cast<Real>(first), static_cast<Real>(second)};
      list_derivatives(n, m, derivatives);
      for (int k = m; k <= order; ++k) {
        const double to = root_of_factorials(n, m), from = root_of_factorials(k, m);
        across[at(m, k, n)] = static_cast<Real>(((n + m) % 2 == 0 ? 1 : -1) * factorial(n + k) / (to * from));
        if (k <= n) outward[at(m, k, n)] = static_cast<Real>(to / (from * factorial(n - k)));
      }
    }
  }
}

template struct SeriesTables<float>;
template struct SeriesTables<double>;

}  // namespace starling::fmm
