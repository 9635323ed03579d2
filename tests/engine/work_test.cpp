#include "domain/cell_cost.hpp"

#include <gtest/gtest.h>

namespace starling::engine {
namespace {

TEST(Work, LargeStepsWithinAFactorOfTwoShareATier) {
  EXPECT_EQ(tier_of(1000, 1000), 0);
  EXPECT_EQ(tier_of(500, 1000), 0);
  EXPECT_EQ(tier_of(499, 1000), 1);
  EXPECT_EQ(tier_of(125, 1000), 2);
  EXPECT_EQ(tier_of(0, 1000), step_tiers - 1);
}

TEST(Work, AFewParticlesInOneCoreDoNotShareATierWithAllCores) {
  EXPECT_GT(tier_of(500, 65'000'000), tier_of(100'000, 65'000'000));
}

TEST(Work, KeepsTwoDigitsWhenRough) {
  const Work work{0, 1e-9F, 3.3e-7F, 0.999F, 77};
  const Work back = RoughWork(work).expanded();
  for (std::size_t tier = 0; tier < work.size(); ++tier)
    EXPECT_NEAR(back[tier], work[tier], 0.004 * work[tier]);
}

}  // namespace
}  // namespace starling::engine
