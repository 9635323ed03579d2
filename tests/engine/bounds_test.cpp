#include "domain/bounds.hpp"

#include <algorithm>
#include <cmath>

#include "support/moving_gas.hpp"
#include "support/targets.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {
namespace {

constexpr NextStep next{.active = 49, .ahead = 0.3};

Bounds one_by_one(const Particles& particles, const HydroSettings& hydro, const time::Clock& clock) {
  Bounds bounds;
  particles.for_each([&](const auto& particle) {
    const Vec3d position = time::predict_position(particle, clock);
    const Vec3d velocity = time::drift_velocity(particle, clock).template as<double>();
    bounds.positions.add(position);
    bounds.velocities.add(velocity);
    if (particle.bin > next.active) return;
    bounds.due.add(position + next.ahead * velocity);
    bounds.least_due_gravity = std::min(bounds.least_due_gravity, norm(particle.gravity));
  });
  for (const GasParticle& gas : particles.gas()) {
    const double growth = gas.h_rate * (clock.opening[gas.bin].drift + clock.closing[gas.bin].drift);
    const auto support =
        static_cast<float>(hydro.kernel.support_ratio * gas.h * std::exp(std::max(growth, 0.0)));
    const Vec3d position = time::predict_position(gas, clock);
    bounds.kernels.add(space::Box{position, position}.widened(support));
    bounds.support = std::max(bounds.support, support);
    if (gas.bin <= next.active) bounds.due_support = std::max(bounds.due_support, support);
  }
  return bounds;
}

bool alike(const space::Box& a, const space::Box& b) {
  return a.empty() ? b.empty() : norm(a.low - b.low) + norm(a.high - b.high) < 1e-5;
}

void expect_alike(const Bounds& found, const Bounds& expected) {
  for (const auto box : {&Bounds::positions, &Bounds::velocities, &Bounds::kernels, &Bounds::due})
    EXPECT_TRUE(alike(found.*box, expected.*box));
  EXPECT_NEAR(found.support, expected.support, 1e-5);
  EXPECT_NEAR(found.due_support, expected.due_support, 1e-5);
  EXPECT_NEAR(1 / found.least_due_gravity, 1 / expected.least_due_gravity, 1e-9);
}

TEST(Bounds, AreThoseOfTheParticlesOneByOne) {
  test::Random random(1);
  const time::Clock clock = test::expanding_clock();
  for (const std::size_t gas : {0, 1, 2, 16, 17, 100}) {
    for (const std::size_t collisionless : {0, 1, 33}) {
      const std::vector<GasParticle> bodies = test::moving_gas(random, collisionless);
      Particles particles;
      std::ranges::copy(test::moving_gas(random, gas), std::back_inserter(particles.gas()));
      particles.collisionless().assign(bodies.begin(), bodies.end());
      test::on_each_target([&] {
        expect_alike(bounds_of(particles, HydroSettings{}, clock, next), one_by_one(particles, {}, clock));
      });
    }
  }
}

TEST(Bounds, HoldParticlesThatMoveVeryFar) {
  test::Random random(2);
  const time::Clock clock = test::expanding_clock();
  for (GasParticle gas : test::moving_gas(random, 50)) {
    gas.velocity = gas.velocity * 1e6F;
    Particles alone;
    alone.gas().push_back(gas);
    const Bounds exact = one_by_one(alone, {}, clock);
    test::on_each_target([&] {
      const Bounds found = bounds_of(alone, HydroSettings{}, clock, next);
      EXPECT_TRUE(found.positions.contains(exact.positions.low));
      EXPECT_TRUE(found.velocities.contains(exact.velocities.low));
      EXPECT_TRUE(exact.due.empty() || found.due.contains(exact.due.low));
    });
  }
}

}  // namespace
}  // namespace starling::engine
