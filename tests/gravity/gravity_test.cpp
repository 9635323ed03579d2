#include "support/direct_sum.hpp"
#include "support/gravity_solver.hpp"
#include "support/random.hpp"
#include "support/targets.hpp"

namespace starling::test {
namespace {

/// At so narrow an angle, every pair is summed directly.
constexpr GravitySettings pairs_only{
    .newton = 2.5, .geometric = true, .theta = 1e-6F, .gas_softening = 0.02F, .dark_softening = 0.1F};

/// Overlapping cells of gas and dark matter, in which many pairs are softened.
std::vector<Particles> mixed_cells(const std::vector<int>& counts, const Vec3d& centre = {}) {
  Random random(1);
  std::vector<Particles> cells;
  std::uint64_t id = 0;
  for (const int count : counts) {
    Particles& cell = cells.emplace_back();
    for (int i = 0; i < count; ++i) {
      Body& body = id % 3 == 0 ? cell.collisionless().emplace_back() : cell.gas().emplace_back();
      body.id = id++;
      body.position = centre + random.in_ball(0.5);
      body.velocity = random.in_ball(1).as<float>();
      body.mass = random.single(0.1, 2);
    }
  }
  return cells;
}

void expect_direct_sum(const std::vector<Particles>& cells, double time = 0) {
  const std::vector<ExactField> exact = direct_sum(pairs_only, cells, time);
  on_each_target([&] {
    const FieldErrors errors = errors_of(GravitySolver(pairs_only, cells).solve(time).field, exact);
    EXPECT_LT(errors.median, 3e-6);
    EXPECT_LT(errors.worst, 5e-5);
    EXPECT_LT(errors.worst_potential, 3e-6);
  });
}

TEST(NearField, MatchesTheDirectSumWithTheLargerSofteningOfEachPair) {
  expect_direct_sum(mixed_cells({1, 1}));
  expect_direct_sum(mixed_cells({3}));
  expect_direct_sum(mixed_cells({1, 15, 32, 33, 200}));
}

TEST(NearField, KeepsItsPrecisionFarFromTheOrigin) {
  expect_direct_sum(mixed_cells({70, 90}, Vec3d::all(1e6)));
}

TEST(NearField, ParticlesAtOnePointFeelEachOthersPotentialButNotTheirOwn) {
  std::vector<Particles> cells = mixed_cells({100, 20});
  for (std::size_t i = 0; i < 80; ++i) cells[0][i].position = {0.1, 0.2, 0.3};
  expect_direct_sum(cells);
}

TEST(NearField, DriftsInactiveSourcesAndLeavesThemNoField) {
  std::vector<Particles> cells = mixed_cells({100, 150});
  for (std::size_t i = 0; i < 150; ++i) cells[1][i].bin = 1;
  for (std::size_t i = 0; i < 100; ++i) cells[0][i].bin = i % 7 == 0 ? 0 : 1;
  expect_direct_sum(cells, 0.3);
  EXPECT_EQ(GravitySolver(pairs_only, cells).solve().field[cells[0][1].id].potential, 0);
}

// Far pairs may be summed roughly, but not one that rules a particle's orbit.
TEST(NearField, HardBinariesInAClusterKeepTheirExactPull) {
  constexpr GravitySettings adaptive{.gas_softening = 3e-4F, .dark_softening = 3e-4F};
  constexpr std::size_t count = 600, paired = 80;
  std::vector<Particles> cells = mixed_cells({count});
  Particles& all = cells[0];
  for (std::size_t i = 0; i < paired; i += 2)
    all[i + 1].position = all[i].position + Vec3d{2e-3, 1e-3, 2e-5 * static_cast<double>(i)};
  const std::vector<ExactField> exact = direct_sum(adaptive, cells, 0);
  for (std::size_t i = 0; i < count; ++i) all[i].gravity = exact[i].acceleration.as<float>();
  on_each_target([&] {
    const std::vector<AccelerationAndPotential> field = GravitySolver(adaptive, cells).solve().field;
    for (std::size_t i = 0; i < paired; ++i) {
      const Vec3d truth = exact[i].acceleration;
      EXPECT_LT(norm(field[all[i].id].acceleration.as<double>() - truth), 2e-5 * norm(truth)) << i;
    }
  });
}

/// The share of a ball's mass that lies outside `r` of its radius, by quadrature.
double share_outside(double r) {
  const auto mass_within = [](double end) {
    double mass = 0;
    for (int i = 0; i < 200; ++i) {
      const double x = end * (i + 0.5) / 200;
      mass += end * x * x * (std::pow(1 - x * x, 2) + 1.0 / 32);
    }
    return mass;
  };
  return r < 1 ? 1 - mass_within(r) / mass_within(1) : 0;
}

/// Of each instruction set, against the short-range pulls of the nearest images in a unit box, without
/// softening. The errors are shares of the sum of those pulls' sizes.
void expect_short_range(const GravitySettings& settings, const std::vector<Particles>& cells, float cut,
                        double error) {
  std::vector<Body> all;
  for (const Particles& cell : cells) cell.for_each([&](const Body& body) { all.push_back(body); });
  std::vector<Vec3d> exact(all.size());
  std::vector<double> gross(all.size());
  for (const Body& target : all) {
    for (const Body& source : all) {
      Vec3d offset = source.position - target.position;
      offset = offset - Vec3d{std::rint(offset.x), std::rint(offset.y), std::rint(offset.z)};
      const double r = norm(offset);
      if (r == 0 || r > cut) continue;
      exact[target.id] += offset * (source.mass * share_outside(r / cut) / (r * r * r));
      gross[target.id] += source.mass / (r * r);
    }
  }
  on_each_target([&] {
    const auto found = GravitySolver(settings, cells).solve(0, fmm::Truncation{1, cut}).field;
    for (std::size_t i = 0; i < all.size(); ++i)
      ASSERT_LE(norm(found[i].acceleration.as<double>() - exact[i]), error * gross[i]) << i;
  });
}

TEST(NearField, SumsTheShortRangeOfTheNearestImages) {
  const GravitySettings sharp{
      .geometric = true, .theta = 1e-6F, .gas_softening = 1e-4F, .dark_softening = 2e-4F};
  for (const float cut : {0.02F, 0.15F, 0.45F})
    expect_short_range(sharp, mixed_cells({1, 15, 33, 500}), cut, 2e-5);
}

// Without the Laplacian of the local expansion, the error would be over 1%.
TEST(FarField, ExpandsTheShortRangeOfAPointOverABallOfTracers) {
  std::vector<Particles> cells = mixed_cells({1, 300});
  cells[0][0].position = {0.9, 0.1, 0};
  for (std::size_t i = 0; i < cells[1].size(); ++i) {
    cells[1][i].position = cells[1][i].position * 0.02;
    cells[1][i].mass = 0;
  }
  expect_short_range({.geometric = true, .theta = 0.5F, .gas_softening = 1e-4F, .dark_softening = 1e-4F},
                     cells, 0.3F, 2e-3);
}

TEST(Gravity, LimitsAStepOnlyBelowWhatIsAmple) {
  const GravitySettings gravity{.eta = 0.025F};
  EXPECT_NEAR(gravity::longest_step(gravity, 4, {3, 0, -4}, 0.201), 0.2, 1e-6);
  EXPECT_EQ(gravity::longest_step(gravity, 4, {3, 0, -4}, 0.199), std::numeric_limits<float>::infinity());
}

TEST(Gravity, ALoneParticleFeelsNothing) {
  on_each_target([] {
    const AccelerationAndPotential field = GravitySolver(pairs_only, mixed_cells({1})).solve().field[0];
    EXPECT_EQ(norm(field.acceleration), 0);
    EXPECT_EQ(field.potential, 0);
  });
}

}  // namespace
}  // namespace starling::test
