#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <random>
#include <string>

#include "io/refusal.hpp"
#include "run/setup/potential_keys.hpp"

namespace starling::app {
namespace {

using io::is_refused_with;
using potentials::Potential;
using std::numbers::pi;

// Units of 1e10 suns, kpc and km/s.
constexpr double kpc = 3.08567758149e21;
constexpr Units units{1.98841e43, kpc, kpc / 1e5};
constexpr double newton = 43009.17;
constexpr Vec3d middle{50, 50, 50};

/// From the lines of a parameter file, with semicolons between them.
std::shared_ptr<const Potential> make(const std::string& lines, int dimension = 3) {
  std::string text;
  for (const char c : lines) text += c == ';' ? std::string("\n") : std::string(1, c);
  Parameters parameters(text, "test.yml");
  return read_potential(parameters, units, newton, {.size = 2.0 * middle, .dimension = dimension});
}

double circular_speed(const Potential& potential, double radius) {
  return std::sqrt(-radius * potential.at(middle + Vec3d{radius, 0, 0}, 0).acceleration.x);
}

double mass_within(const Potential& potential, double radius) {
  return radius * std::pow(circular_speed(potential, radius), 2) / newton;
}

// NOLINTBEGIN(bugprone-throwing-static-initialization): short strings, which the tests add to.
const std::string point = "PointMassPotential:; mass: 10; timestep_mult: 0.002";
const std::string isothermal = "IsothermalPotential:; vrot: 200; timestep_mult: 0.002";
const std::string hernquist = "HernquistPotential:; timestep_mult: 0.0005; epsilon: 0";
const std::string disc_galaxy =
    hernquist + "; idealizeddisk: 1; h: 0.7; concentration: 9; diskfraction: 0; bulgefraction: 0";
const std::string nfw = "NFWPotential:; M_200: 100; concentration: 9; h: 0.7; timestep_mult: 0.0005";
const std::string milky_way = "MWPotential2014Potential:; timestep_mult: 0.0005; epsilon: 0.001";
const std::string patch =
    "DiscPatchPotential:; surface_density: 0.01; scale_height: 2; x_disc: 50; timestep_mult: 0.002";
// NOLINTEND(bugprone-throwing-static-initialization)

class EachPotential : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(
    , EachPotential,
    testing::Values(point, point + "; softening: 2", isothermal + "; epsilon: 1",
                    hernquist + "; mass: 100; scalelength: 10", disc_galaxy + "; V200: 160",
                    nfw + "; epsilon: 0.8",
                    "NFW_MNPotential:; M_200: 150; concentration: 10; critical_density: 1.37e-8; Mdisk: 3"
                    "; Rdisk: 4; Zdisk: 0.47; timestep_mult: 0.0005",
                    milky_way, milky_way + "; alpha: 2.5", patch, patch + "; x_trunc: 3; x_max: 9",
                    "ConstantPotential:; g_cgs: [1e-8, -2e-8, 3e-8]",
                    "SineWavePotential:; amplitude: 1000; timestep_limit: 2e-6"));

TEST_P(EachPotential, ForceIsMinusTheGradient) {
  const auto potential = make(GetParam());
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::normal_distribution<double> normal(0, 6);
  constexpr double h = 1e-4;
  for (int trial = 0; trial < 200; ++trial) {
    const Vec3d x = middle + Vec3d{normal(random), normal(random), normal(random)};
    const Vec3d g = potential->at(x, 0).acceleration;
    for (int axis = 0; axis < 3; ++axis) {
      Vec3d dx;
      dx[axis] = h;
      const double slope =
          (potential->at(x + dx, 0).potential - potential->at(x - dx, 0).potential) / (2 * h);
      ASSERT_NEAR(g[axis], -slope, 1e-6 * (norm(g) + 1));
    }
  }
}

TEST_P(EachPotential, OrbitKeepsItsEnergyAtTheStepAskedFor) {
  const auto potential = make(GetParam());
  Vec3d x = middle + Vec3d{4.2, 1, 1};
  Vec3d v{30, 200, 60};
  const auto energy = [&] { return 0.5 * dot(v, v) + potential->at(x, 0).potential; };
  const double initial = energy();
  const double kinetic = 0.5 * dot(v, v);
  for (int step = 0; step < 20000; ++step) {
    const double dt = std::min(potential->longest_step(x, v, 0), 1e-3);
    v += 0.5 * dt * potential->at(x, 0).acceleration;
    x += dt * v;
    v += 0.5 * dt * potential->at(x, 0).acceleration;
    ASSERT_NEAR(energy(), initial, 2e-4 * kinetic) << "step " << step;
  }
}

TEST_P(EachPotential, ForceAtTheCentreIsFinite) {
  EXPECT_TRUE(std::isfinite(norm(make(GetParam())->at(middle, 0).acceleration)));
}

TEST(KnownValues, CircularOrbits) {
  EXPECT_NEAR(mass_within(*make(point), 7), 10, 1e-9);
  EXPECT_NEAR(circular_speed(*make(isothermal + "; epsilon: 0"), 7), 200, 1e-9);
  EXPECT_NEAR(mass_within(*make(hernquist + "; mass: 100; scalelength: 10"), 10), 25, 1e-9);
}

TEST(KnownValues, HaloesHoldTheirMassWithinR200) {
  const double radius = std::cbrt(newton * 100 / (100 * 0.07 * 0.07));
  EXPECT_NEAR(mass_within(*make(nfw + "; epsilon: 0"), radius), 100, 1e-6);
  EXPECT_NEAR(mass_within(*make(nfw + "; epsilon: 0; diskfraction: 0.1; bulgefraction: 0.05"), radius), 85,
              1e-6);
  for (const std::string& size :
       {std::string("M200: 100"), fmt::format("R200: {}", radius), fmt::format("V200: {}", 0.7 * radius)}) {
    EXPECT_NEAR(mass_within(*make(fmt::format("{}; {}", disc_galaxy, size)), radius), 100, 1e-6) << size;
  }
}

TEST(KnownValues, BothHernquistHaloesHaveTheCuspOfNfw) {
  const auto enclosing = make(disc_galaxy + "; M200: 100");
  const auto totalling = make(disc_galaxy + "; M200: 100;Potential:; type: hernquist-sdmh05");
  const double cusp = mass_within(*make(nfw + "; epsilon: 0"), 1e-4);
  EXPECT_NEAR(mass_within(*enclosing, 1e-4) / cusp, 1, 1e-5);
  EXPECT_NEAR(mass_within(*totalling, 1e-4) / cusp, 1, 1e-5);
  EXPECT_NEAR(mass_within(*totalling, 1e9), 100, 1e-4);
}

TEST(KnownValues, MilkyWayTurnsAt220AtTheSun) {
  EXPECT_NEAR(circular_speed(*make(milky_way), 8), 220, 0.1);
  const double bulge = circular_speed(*make(milky_way + "; potential_factors: [0, 0, 0.0222648]"), 8);
  EXPECT_NEAR(std::pow(bulge / 220, 2), 0.05, 1e-4);
}

TEST(KnownValues, PlanarFieldsAndTheirGrowth) {
  const double far = 2 * pi * newton * 0.01;
  const double dynamical_time = std::sqrt(2 / (newton * 0.01));
  EXPECT_NEAR(make(patch)->at({5000, 0, 0}, 0).acceleration.x, -far, 1e-9);
  EXPECT_NEAR(make(patch + "; growth_time: 4")->at({0, 0, 0}, dynamical_time).acceleration.x, far / 4, 1e-9);
  EXPECT_EQ(make(patch + "; x_trunc: 3; x_max: 9")->at({60, 0, 0}, 0).acceleration.x, 0);
  EXPECT_NEAR(make("SineWavePotential:; amplitude: 8; growth_time: 2")->at({0.25, 0, 0}, 1).acceleration.x, 4,
              1e-12);
  EXPECT_NEAR(make("ConstantPotential:; g_cgs: [0, 1e-8, 0]")->at({}, 0).acceleration.y, 1e-18 * kpc, 1e-9);
}

TEST(Steps, AreSharesOfTheOrbit) {
  const Vec3d x = middle + Vec3d{8, 0, 0};
  EXPECT_NEAR(make(point)->longest_step(x, {0, 100, 0}, 0), 0.002 * 8 / 100, 1e-15);
  EXPECT_NEAR(make(point)->longest_step(x, {100, 0, 0}, 0), 0.002 * 8 / 200, 1e-15);
  EXPECT_NEAR(make(milky_way)->longest_step(x, {}, 0), 0.0005 * 2 * pi * 8 / 220, 1e-7);
  EXPECT_TRUE(std::isinf(make("PointMassPotential:; mass: 1")->longest_step(x, {1, 0, 0}, 0)));
  EXPECT_GT(make(point + "; softening: 1")->longest_step(middle, {1, 0, 0}, 0), 0);
}

TEST(Keys, PlaceTheCentre) {
  const std::string moved = point + "; softening: 1; position: [1, 2, 3]";
  EXPECT_EQ(make(moved)->at({51, 52, 53}, 0).acceleration, Vec3d{});
  EXPECT_EQ(make(moved + "; useabspos: 1")->at({1, 2, 3}, 0).acceleration, Vec3d{});
  EXPECT_EQ(make(moved, 2)->at({51, 52, 0}, 0).acceleration, Vec3d{});
}

TEST(Keys, TypeChoosesAmongSectionsAndVariants) {
  const std::string both = point + "; softening: 5;" + isothermal + "; epsilon: 0";
  EXPECT_NEAR(circular_speed(*make(both + ";Potential:; type: isothermal"), 1), 200, 1e-9);
  EXPECT_NEAR(mass_within(*make(both + ";Potential:; type: point-mass"), 1), 10, 1e-9);
  EXPECT_THAT([&] { make(both); }, is_refused_with("point-mass-softened, isothermal"));
}

TEST(Keys, RefusalsNameTheCause) {
  EXPECT_THAT([] { make("SPH:; CFL_condition: 0.1"); }, is_refused_with("needs one of the sections"));
  EXPECT_THAT([] { make("Potential:; type: plummer"); }, is_refused_with("Starling has only"));
  EXPECT_THAT([] { make(point + ";Potential:; type: nfw"); }, is_refused_with("NFWPotential:"));
  EXPECT_THAT([] { make(milky_way + "; with_dynamical_friction:1"); }, is_refused_with("dynamical friction"));
  EXPECT_THAT([] { make(disc_galaxy); }, is_refused_with("one of M200, V200 and R200"));
  EXPECT_THAT([] { make(patch + "; x_max: 9"); }, is_refused_with("x_trunc"));
}

}  // namespace
}  // namespace starling::app
