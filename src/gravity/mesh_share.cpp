#include "gravity/mesh_share.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace starling::gravity {
namespace {

/// The polynomial through the function's values at the Chebyshev nodes, from the constant term up.
template <std::size_t terms, class Function>
void interpolate(const Function& function, std::array<float, terms>& polynomial) {
  const auto node = [](std::size_t k) {
    return std::cos(std::numbers::pi * (static_cast<double>(k) + 0.5) / terms);
  };
  std::array<double, terms> sum{};
  for (std::size_t k = 0; k < terms; ++k) {
    std::array<double, terms> lagrange{function(node(k))};
    for (std::size_t other = 0; other < terms; ++other) {
      if (other == k) continue;
      for (std::size_t n = terms; n-- > 0;) {
        lagrange[n] = ((n > 0 ? lagrange[n - 1] : 0) - node(other) * lagrange[n]) / (node(k) - node(other));
      }
    }
    for (std::size_t n = 0; n < terms; ++n) sum[n] += lagrange[n];
  }
  for (std::size_t n = 0; n < terms; ++n) polynomial[n] = static_cast<float>(sum[n]);
}

template <class Polynomials>
void fit(float split, float range, Polynomials& share) {
  const auto distance = [&](double t) { return range * std::sqrt(0.5 * (t + 1)); };
  const double to_y = 0.5 / split;
  share.range = range;
  share.scale = 2 / (range * range);
  interpolate([&](double t) { return std::erf(distance(t) * to_y) / distance(t); }, share.potential);
  interpolate(
      [&](double t) {
        const double y = distance(t) * to_y;
        return (std::erf(y) - 2 * std::numbers::inv_sqrtpi * y * std::exp(-y * y)) / std::pow(distance(t), 3);
      },
      share.force);
}

}  // namespace

MeshShare fit_mesh_share(const fmm::Truncation& truncation) {
  MeshShare share;
  share.box = truncation.box;
  fit(truncation.split, truncation.cut, share.whole);
  fit(truncation.split, std::min(truncation.cut, 1.4F * truncation.split), share.inner);
  return share;
}

}  // namespace starling::gravity
