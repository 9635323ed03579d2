#include "time/cosmology.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "time/leapfrog.hpp"

namespace starling::time {
namespace {

constexpr TimeSettings from_z_49{.begin = 0.02, .end = 1, .dt_min = 0, .dt_max = 10};
constexpr CosmologySettings einstein_de_sitter{.hubble = 2, .cdm = 0.8, .baryons = 0.2};

TEST(Cosmology, AgesMatchTheClosedForms) {
  EXPECT_NEAR(age(einstein_de_sitter, 0.25), 1.0 / 24, 1e-12);
  EXPECT_NEAR(age({.hubble = 1, .radiation = 1}, 0.5), 0.125, 1e-12);
  EXPECT_NEAR(age({.hubble = 1}, 0.5), 0.5, 1e-9) << "curvature alone";
  EXPECT_NEAR(age({.hubble = 1, .cdm = 0.3, .lambda = 0.7}, 1),
              2 / (3 * std::sqrt(0.7)) * std::asinh(std::sqrt(0.7 / 0.3)), 1e-11);
}

TEST(Cosmology, DarkEnergyThinsOutAsItsPressureDemands) {
  const CosmologySettings collisionless{.hubble = 1, .lambda = 1, .w_0 = -0.9, .w_a = 0.3};
  EXPECT_DOUBLE_EQ(squared_expansion_rate(collisionless, 1), 1);
  for (const double a : {0.1, 0.5, 2.0}) {
    const double slope = std::log(squared_expansion_rate(collisionless, a * 1.0001) /
                                  squared_expansion_rate(collisionless, a / 1.0001)) /
                         (2 * std::log(1.0001));
    EXPECT_NEAR(slope, -3 * (1 + collisionless.w_0 + collisionless.w_a * (1 - a)), 1e-6);
  }
}

TEST(Cosmology, IntervalsAreTheIntegralsOfPowersOfA) {
  const Timeline timeline(from_z_49, einstein_de_sitter, 1.4);
  const Tick from = last_tick / 4, to = last_tick / 2;
  EXPECT_NEAR(timeline.date_at(to), std::sqrt(0.02), 1e-14);
  EXPECT_EQ(timeline.tick_at(std::sqrt(0.02)), to);

  // dt = sqrt(a) da / H_0.
  const auto integral = [&](double power) {
    const double n = 1.5 - power;
    return (std::pow(timeline.date_at(to), n) - std::pow(timeline.date_at(from), n)) / (2 * n);
  };
  const Interval interval = timeline.interval(from, to);
  EXPECT_NEAR(interval.time, integral(0), 1e-12);
  EXPECT_NEAR(interval.gravity, integral(1), 1e-12);
  EXPECT_NEAR(interval.hydro, integral(1.2), 1e-12);
  EXPECT_NEAR(interval.drift, integral(2), 1e-11);
  EXPECT_NEAR(timeline.time_at(last_tick), 1.0 / 3, 1e-11);
}

TEST(Cosmology, ShortStepsAddUpToTheMeshsTwoHalfKicks) {
  const Timeline timeline(from_z_49, einstein_de_sitter);
  constexpr Bin bin = 50, mesh_bin = 53;
  const Vec3f first{1, 2, 3}, second{-2, 0, 5};
  Body body;
  body.bin = bin;
  body.gravity = first;
  for (Tick tick = 0; tick < ticks_in(mesh_bin); tick += ticks_in(bin)) {
    const Clock clock = timeline.clock(tick, tick + ticks_in(bin));
    drift_to_step_end(body, clock);
    if (clock.active >= mesh_bin) {
      kick_by_mesh_change(body, second - first, mesh_bin, clock);
      body.gravity = second;
    }
    kick(body, clock);
  }
  const Tick half = ticks_in(mesh_bin) / 2;
  const Vec3d expected = first.as<double>() * timeline.interval(0, half).gravity +
                         second.as<double>() * timeline.interval(half, 2 * half).gravity;
  EXPECT_LT(norm(body.velocity.as<double>() - expected), 1e-6 * norm(expected));
}

}  // namespace
}  // namespace starling::time
