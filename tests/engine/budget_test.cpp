#include "domain/rebuild/budget.hpp"

#include <gtest/gtest.h>

namespace starling::engine {
namespace {

/// In 10,000 steps that each lose a second, of a remedy that takes ten.
int uses(bool helps) {
  Budget budget;
  int count = 0;
  for (int step = 0; step < 10'000; ++step) {
    budget.add_loss(1);
    if (!budget.allows()) continue;
    budget.spend(10, helps);
    ++count;
  }
  return count;
}

TEST(Budget, ARemedyThatHelpsTakesAsMuchTimeAsIsLost) { EXPECT_EQ(uses(true), 1000); }

TEST(Budget, OneThatDoesNotHelpTakesLittleAndIsStillTried) {
  EXPECT_LT(uses(false), 25);
  EXPECT_GT(uses(false), 10);
}

}  // namespace
}  // namespace starling::engine
