#include "physics/potentials/incomplete_gamma.hpp"

#include <cmath>
#include <cstddef>
#include <ranges>

namespace starling::potentials {
namespace {

constexpr double stretch = 0.25;

double middle_of(std::size_t index) { return (static_cast<double>(index) + 0.5) * stretch; }

/// The function over x^order. Its derivative is minus the same for the next order.
double scaled_gamma(double order, double x) {
  double term = 1 / order;
  double sum = term;
  for (int n = 1; std::abs(term) > 1e-17 * std::abs(sum); ++n) {
    term *= x / (order + n);
    sum += term;
  }
  return sum * std::exp(-x);
}

}  // namespace

IncompleteGamma::IncompleteGamma(double order)
    : order_(order), complete_(std::tgamma(order)), series_(static_cast<std::size_t>(end / stretch) + 1) {
  for (std::size_t index = 0; index < series_.size(); ++index) {
    double factor = 1;
    for (int n = 0; double& coefficient : series_[index]) {
      coefficient = factor * scaled_gamma(order + n, middle_of(index));
      ++n;
      factor /= -n;
    }
  }
}

double IncompleteGamma::scaled(double x) const {
  const auto index = static_cast<std::size_t>(x / stretch);
  const double offset = x - middle_of(index);
  double sum = 0;
  for (const double term : std::views::reverse(series_[index])) sum = sum * offset + term;
  return sum;
}

}  // namespace starling::potentials
