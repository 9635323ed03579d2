#include <gmock/gmock.h>

#include "coulomb/charges.hpp"
#include "starling/coulomb.h"

extern "C" int pair_from_c(double tolerance, double distance, double* force, double* energy);

namespace starling::test {
namespace {

using testing::HasSubstr;

void expect_refusal(const Charges& charges, const Coulomb::Options& options, const char* words) {
  EXPECT_THAT([&] { Solution(charges, options); },
              testing::ThrowsMessage<std::invalid_argument>(HasSubstr(words)));
}

TEST(Coulomb, AnyTeamGivesTheSameBits) {
  const Charges charges = make_charges("plummer", 20, true);
  for (Coulomb::Options options : {Coulomb::Options{.tolerance = 1e-3}, {.octree = {{3, 3, 1}}, .box = 2}}) {
    const Solution alone(charges, options);
    for (const Team& team :
         {Team{.threads = 2, .pinning = Team::Pinning::compact, .stealing = Team::Stealing::local_only},
          Team{.threads = 5, .memory = Team::Memory::interleave, .huge_pages = false}}) {
      options.team = team;
      EXPECT_TRUE(Solution(charges, options) == alone);
    }
  }
}

TEST(Coulomb, OneSolverTakesAnyNumberOfCharges) {
  Coulomb solver({.tolerance = 1e-4});
  for (const int side : {2, 22, 0, 1, 15}) {
    const Charges charges = make_charges("uniform", side, true);
    Solution found(charges.size());
    const double energy = solver.solve(charges.positions, charges.values, {.field = found.field});
    if (side > 1) {
      EXPECT_LT(relative_error(found.field, direct_sum(charges).field), 1e-4);
    } else {
      EXPECT_EQ(energy, 0);
      EXPECT_THAT(found.field, testing::Each(0));
    }
  }
}

TEST(Coulomb, RefusesBadOptions) {
  expect_refusal({}, {.tolerance = 1e-13}, "from 1e-12 to 1e-2");
  expect_refusal({}, {.tolerance = NAN}, "from 1e-12 to 1e-2");
  expect_refusal({}, {.octree = {{33, 2, 1}}}, "order is 33");
  expect_refusal({}, {.octree = {{3, 9, 1}}}, "depth is 9");
  expect_refusal({}, {.octree = {{3, 2, 3}}, .box = 1}, "separation is 3");
  expect_refusal({}, {.box = -1}, "box is -1");
  expect_refusal({}, {.team = {.threads = 0}}, "threads");
}

TEST(Coulomb, RefusesBadChargesByNumber) {
  const Charges good = make_charges("uniform", 17, true);
  Charges bad = good;
  bad.positions[3 * 7 + 1] = NAN;
  expect_refusal(bad, {}, "Charge 7 ");
  bad.positions.pop_back();
  expect_refusal(bad, {}, "each needs 3");

  bad = good;
  bad.add(good[40], 1);
  expect_refusal(bad, {.tolerance = 1e-3, .team = {.threads = 2}}, "Charges 40 and 4913 are at one point");
  expect_refusal(bad, {.octree = {{2, 2, 1}}}, "Charges 40 and 4913 are at one point");
  for (int i = 0; i < 1000; ++i) bad.add(good[40], 1);
  expect_refusal(bad, {}, "at one point");

  Charges images;
  images.add({0, 0.5, 0.5}, 1);
  images.add({1, 0.5, -0.5}, 1);
  expect_refusal(images, {.box = 1}, "Charges 0 and 1");
}

TEST(Coulomb, CanBeCalledFromC) {
  std::array<double, 6> force{};
  double energy = 0;
  ASSERT_EQ(pair_from_c(1e-12, 4, force.data(), &energy), 0);
  EXPECT_NEAR(energy, -1.5, 1e-14);
  EXPECT_THAT(force, testing::Pointwise(testing::DoubleNear(1e-14), {0.0, 0.375, 0.0, 0.0, -0.375, 0.0}));
  EXPECT_EQ(pair_from_c(1e-6, 0, nullptr, nullptr), 2);
  EXPECT_THAT(starling_coulomb_error(), HasSubstr("at one point"));
  EXPECT_EQ(pair_from_c(1, 1, nullptr, nullptr), 2);
  EXPECT_THAT(starling_coulomb_error(), HasSubstr("tolerance"));
}

}  // namespace
}  // namespace starling::test
