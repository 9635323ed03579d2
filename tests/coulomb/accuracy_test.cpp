#include <fmt/format.h>
#include <gtest/gtest.h>

#include "coulomb/charges.hpp"
#include "support/targets.hpp"

namespace starling::test {
namespace {

class Accuracy : public testing::TestWithParam<std::tuple<const char*, bool>> {};

TEST_P(Accuracy, MeetsTheToleranceAgainstADirectSum) {
  const Charges charges = make_charges(std::get<0>(GetParam()), 23, std::get<1>(GetParam()));
  const Solution exact = direct_sum(charges);
  for (const double tolerance : {1e-2, 1e-3, 1e-4, 1e-6, 1e-7, 1e-9, 1e-12}) {
    EXPECT_LT(relative_error(Solution(charges, {.tolerance = tolerance}).field, exact.field), tolerance);
  }
}

TEST_P(Accuracy, MeetsTheToleranceAgainstAnEwaldSum) {
  Charges charges = make_charges(std::get<0>(GetParam()), 8, std::get<1>(GetParam()));
  charges.positions[0] += 0.01;  // A perfect lattice has no field.
  const Solution exact = ewald_sum(charges);
  for (const double tolerance : {1e-2, 1e-4, 1e-6, 1e-9, 1e-12}) {
    const Solution found(charges, {.tolerance = tolerance, .box = 1});
    EXPECT_LT(relative_error(found.field, exact.field), tolerance);
    EXPECT_LT(relative_error(found.potential, exact.potential), 10 * tolerance);
  }
}

TEST(Coulomb, ACrystalsSymmetryHidesNoErrorAtAnyOrder) {
  for (const int side : {8, 12}) {
    Charges charges = make_charges("lattice", side, true);
    charges.positions[0] += 0.01;
    const Solution exact = ewald_sum(charges);
    for (int third = 6; third <= 21; ++third) {
      const double tolerance = std::pow(10, -third / 3.0);
      EXPECT_LT(relative_error(Solution(charges, {.tolerance = tolerance, .box = 1}).field, exact.field),
                tolerance);
    }
  }
}

TEST(Coulomb, MeetsTheToleranceInACrystalWithADipole) {
  constexpr int side = 11;
  const Charges corners = make_charges("lattice", side, false);
  Charges charges;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    charges.add(corners[i], 1);
    charges.add(corners[i] + Vec3d::all(0.5 / side), -1);
  }
  for (int axis = 0; axis < 3; ++axis) charges.positions[axis] += 0.1 / side;
  const Solution exact = ewald_sum(charges);
  for (const double tolerance : {2e-4, 1.3e-4, 9e-5, 6.3e-5, 4e-5})
    EXPECT_LT(relative_error(Solution(charges, {.tolerance = tolerance, .box = 1}).field, exact.field),
              tolerance);
}

TEST(Coulomb, MeetsTheToleranceAtASmallCloudOfProbes) {
  Charges charges = make_charges("lattice", 2, true);
  Random random(1);
  for (int i = 0; i < 7000; ++i) charges.add(Vec3d::all(0.75) + random.in_box(Vec3d::all(0.005)), 0);
  const Solution exact = direct_sum(charges);
  for (const double tolerance : {1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8, 3e-10})
    EXPECT_LT(relative_error(Solution(charges, {.tolerance = tolerance}).field, exact.field), tolerance);
}

TEST(Coulomb, AClosePairKeepsItsDigitsAcrossAFaceOfTheBox) {
  Charges charges;
  charges.add({1e-12 / 3, 0.5, 0.5}, 1);
  charges.add({1 - 2e-12 / 3, 0.5, 0.5}, 1);
  const double gap = charges[0].x + (1 - charges[1].x);
  EXPECT_NEAR(Solution(charges, {.tolerance = 1e-9, .box = 1}).field[0] * gap * gap, 1, 1e-9);
}

INSTANTIATE_TEST_SUITE_P(Coulomb, Accuracy,
                         testing::Combine(testing::Values("uniform", "plummer", "surface", "line", "chain",
                                                          "lattice"),
                                          testing::Bool()),
                         [](const auto& test) {
                           return fmt::format("{}_{}", std::get<0>(test.param),
                                              std::get<1>(test.param) ? "both" : "one");
                         });

TEST(Coulomb, GivesPotentialForceAndEnergyOnEachInstructionSet) {
  const Charges charges = make_charges("uniform", 19, true);
  Solution exact = direct_sum(charges);
  for (std::size_t i = 0; i < exact.force.size(); ++i)
    exact.force[i] = charges.values[i / 3] * exact.field[i];
  for (std::size_t i = 0; i < charges.size(); ++i)
    exact.energy += 0.5 * charges.values[i] * exact.potential[i];
  on_each_target([&] {
    for (const double tolerance : {1e-3, 1e-5, 1e-7}) {
      const Solution found(charges, {.tolerance = tolerance});
      EXPECT_LT(relative_error(found.force, exact.force), 2 * tolerance);
      EXPECT_LT(relative_error(found.potential, exact.potential), 10 * tolerance);
      EXPECT_NEAR(found.energy / exact.energy, 1, 10 * tolerance);
    }
  });
}

TEST(Coulomb, AnOctreeConvergesWithOrderAndSeparation) {
  const Charges charges = make_charges("uniform", 10, true);
  for (const double box : {0.0, 1.0}) {
    const Solution exact = box > 0 ? ewald_sum(charges) : direct_sum(charges);
    const auto error = [&](int order, int depth, int separation) {
      return relative_error(Solution(charges, {.octree = {{order, depth, separation}}, .box = box}).field,
                            exact.field);
    };
    EXPECT_GT(error(0, 3, 1), 0.01);
    EXPECT_LT(error(0, 3, 1), 0.5);
    EXPECT_LT(error(10, 2, 1), 0.01 * error(2, 2, 1));
    EXPECT_LT(error(10, 2, 2), 0.03 * error(10, 2, 1));
    EXPECT_LT(error(32, 0, 2), 1e-13);
  }
}

TEST(Coulomb, RockSaltHasMadelungsConstant) {
  for (const int side : {2, 16}) {
    const Solution found(make_charges("lattice", side, true), {.tolerance = 1e-9, .box = 1});
    EXPECT_NEAR(-2 * found.energy / std::pow(side, 4), 1.7475645946, 1e-9);
  }
}

TEST(Coulomb, ANetChargeSitsInANeutralisingBackground) {
  Charges lone;
  lone.add({7.3, -2, 0.1}, 3);
  EXPECT_NEAR(Solution(lone, {.tolerance = 1e-10, .box = 2}).potential[0], -2.837297479481 * 3 / 2, 1e-10);

  Charges vacancy = make_charges("lattice", 2, true);
  vacancy.values.pop_back();
  vacancy.positions.resize(21);
  EXPECT_LT(relative_error(Solution(vacancy, {.tolerance = 1e-10, .box = 1}).potential,
                           ewald_sum(vacancy).potential),
            1e-10);
}

TEST(Coulomb, AClosePairMeetsEveryTolerance) {
  for (const double gap : {1e-4, 1e-6, 1e-9}) {
    Random random(4);
    Charges charges;
    for (int i = 0; i < 100; ++i) charges.add(random.in_ball(1), 1);
    charges.add({1e-3, 2e-3, 0}, 1);
    charges.add({1e-3 + 0.6 * gap, 2e-3 + 0.8 * gap, 0}, 1);
    const Solution exact = direct_sum(charges);
    for (const double tolerance : {1e-6, 1e-9, 1e-12}) {
      EXPECT_LT(relative_error(Solution(charges, {.tolerance = tolerance}).field, exact.field), tolerance)
          << gap;
    }
  }
}

TEST(Coulomb, ResolvesClustersWithinClustersInAnyUnits) {
  Random random(2);
  for (const double unit : {1e-40, 1e30}) {
    Charges charges;
    for (const double radius : {1.0, 1e-4, 1e-9}) {
      for (int i = 0; i < 1500; ++i) charges.add(unit * random.in_ball(radius), random.real(-1, 1) * 1e-19);
    }
    const Solution exact = direct_sum(charges);
    const Solution found(charges, {.tolerance = 1e-5});
    EXPECT_LT(relative_error(found.field, exact.field), 1e-5);
    EXPECT_LT(relative_error(found.potential, exact.potential), 1e-4);
  }
}

}  // namespace
}  // namespace starling::test
