#include "physics/gravity/mesh_share.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace starling::gravity {
namespace {

/// The polynomial through the function's values at the Chebyshev nodes of [0, end], from the constant term
/// up.
template <std::size_t terms, class Function>
void interpolate(const Function& function, double end, std::array<float, terms>& polynomial) {
  const auto node = [end](std::size_t k) {
    return 0.5 * end * (1 + std::cos(std::numbers::pi * (static_cast<double>(k) + 0.5) / terms));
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

/// Both lengths are in units of the cut.
template <class Polynomials>
void fit(double split, double range, Polynomials& share) {
  const auto potential = [split](double squared) {
    const double r = std::sqrt(squared);
    return std::erf(0.5 * r / split) * 2 / r;
  };
  const auto force = [split](double squared) {
    const double r = std::sqrt(squared), y = 0.5 * r / split;
    return (std::erf(y) - 2 * std::numbers::inv_sqrtpi * y * std::exp(-y * y)) * std::pow(2 / r, 3);
  };
  interpolate(potential, range * range, share.potential);
  interpolate(force, range * range, share.force);
}

}  // namespace

MeshShare fit_mesh_share(const fmm::Truncation& truncation) {
  MeshShare share;
  share.box = truncation.box;
  share.cut = truncation.cut;
  share.inner_range = std::min(share.cut, 1.4F * truncation.split);
  fit(truncation.split / share.cut, 1, share.whole);
  fit(truncation.split / share.cut, share.inner_range / share.cut, share.inner);
  return share;
}

}  // namespace starling::gravity
