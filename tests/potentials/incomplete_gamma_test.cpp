#include "physics/potentials/incomplete_gamma.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

namespace starling::potentials {
namespace {

TEST(IncompleteGamma, HasItsClosedFormsUpToItsEnd) {
  const IncompleteGamma one(1), half(0.5), minus_half(-0.5);
  constexpr int points = 1000;
  for (int i = 1; i <= points; ++i) {
    const double x = IncompleteGamma::end * i * i / (points * points), root = std::sqrt(x);
    const double of_half = std::sqrt(std::numbers::pi) * std::erf(root);
    EXPECT_NEAR(one.scaled(x) * x / -std::expm1(-x), 1, 1e-14) << x;
    EXPECT_NEAR(half.scaled(x) * root / of_half, 1, 1e-14) << x;
    EXPECT_NEAR(minus_half.scaled(x) / (-2 * (root * of_half + std::exp(-x))), 1, 1e-14) << x;
  }
}

}  // namespace
}  // namespace starling::potentials
