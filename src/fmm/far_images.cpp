#include "fmm/far_images.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace starling::fmm {
namespace {

/// Ewald's split, so wide that nothing is left for the sum over waves, and how far its other sum then
/// reaches.
constexpr double ewald_split = 0.45;
constexpr int lattice_reach = 15;

/// The regularised incomplete gamma functions of n + 1/2, for n up to `highest`: the upper one, or minus the
/// lower. Each is summed in the direction in which nothing cancels.
std::vector<double> screenings(int highest, double x, bool upper) {
  const auto term = [x](int n) { return std::exp((n + 0.5) * std::log(x) - x - std::lgamma(n + 1.5)); };
  std::vector<double> values(highest + 1);
  double sum = upper ? std::erfc(std::sqrt(x)) : 0;
  if (upper) {
    for (int n = 0; n <= highest; sum += term(n++)) values[n] = sum;
  } else {
    for (int n = highest + 40; n >= 0; --n) values[std::min(n, highest)] = sum -= term(n);
  }
  return values;
}

/// By the cube's symmetry only even degrees from 4 on and every fourth m remain, and a sixteenth of the
/// points stands for all.
std::vector<double> lattice_sums(int order) {
  using std::numbers::pi;
  std::vector<double> sums(terms_up_to(order));
  sums[0] = -2 * ewald_split / std::sqrt(pi) - pi / (ewald_split * ewald_split);
  const auto add = [&](int i, int j, int k) {
    const Vec3d point = Vec3<int>{i, j, k}.as<double>();
    const double r = norm(point);
    if (r == 0 || r > lattice_reach) return;
    const int copies = (i == 0 ? 1 : (j == 0 || j == i ? 4 : 8)) * (k == 0 ? 1 : 2);
    const std::vector<double> y = schmidt_harmonics(order, point * (1 / r));
    const std::vector<double> share =
        screenings(order, std::pow(ewald_split * r, 2), std::max(i, k) > FarImages::near);
    for (int n = 0; n <= order; n += n == 0 ? 4 : 2) {
      for (int m = 0; m <= n; m += 4)
        sums[real_part(n, m)] += copies * share[n] * y[real_part(n, m)] / std::pow(r, n + 1);
    }
  };
  for (int i = 0; i <= lattice_reach; ++i) {
    for (int j = 0; j <= i; ++j) {
      for (int k = 0; k <= lattice_reach; ++k) add(i, j, k);
    }
  }
  for (int n = 0; n <= order; ++n) {
    for (int m = 0; m <= n; ++m) sums[real_part(n, m)] *= schmidt_factor(n, m) / (m == 0 ? 1 : 2);
  }
  return sums;
}

}  // namespace

FarImages::FarImages(int order)
    : order_(order), sums_(lattice_sums(2 * order)), factors_(terms_up_to(order)), moments_(factors_.size()) {
  for (int n = 0; n <= order; ++n) {
    for (int m = 0; m <= n; ++m) factors_[real_part(n, m)] = schmidt_factor(n, m);
  }
}

template <class Real>
void FarImages::add(const Real* multipole, double radius, double box, Real* local) {
  const double ratio = radius / box;
  double power = 1;
  for (int k = 0; k <= order_; ++k, power *= ratio) {
    for (int l = 0; l <= k; ++l) {
      const std::complex<double> stored(multipole[real_part(k, l)],
                                        l == 0 ? 0 : multipole[imaginary_part(k, l)]);
      const std::complex<double> moment = stored * (power / factors_[real_part(k, l)]);
      moments_[real_part(k, -l)] = l % 2 == 0 ? moment : -moment;
      moments_[real_part(k, l)] = std::conj(moment);
    }
  }
  power = 1 / box;
  for (int n = 0; n <= order_; ++n, power *= -ratio) {
    for (int m = 0; m <= n; ++m) {
      std::complex<double> sum;
      for (int k = n % 2; k <= order_; k += 2) {
        for (int l = -k + ((k - m) & 3); l <= k; l += 4) {
          sum += moments_[real_part(k, l)] * sums_[real_part(n + k, std::abs(m + l))];
        }
      }
      sum *= power * (m == 0 ? 1 : 2) / factors_[real_part(n, m)];
      local[real_part(n, m)] += static_cast<Real>(sum.real());
      if (m > 0) local[imaginary_part(n, m)] += static_cast<Real>(sum.imag());
    }
  }
}

template void FarImages::add(const float*, double, double, float*);
template void FarImages::add(const double*, double, double, double*);

}  // namespace starling::fmm
