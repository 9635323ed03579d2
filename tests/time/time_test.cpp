#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <utility>

#include "support/random.hpp"
#include "time/leapfrog.hpp"
#include "time/timeline.hpp"

namespace starling::time {
namespace {

constexpr double forever = std::numeric_limits<double>::infinity();

/// From 2 to 3, so that bin b lasts 2^(b - 56).

Timeline unit_run(double dt_max = 1) {
  return Timeline({.begin = 2, .end = 3, .dt_min = 1e-9, .dt_max = dt_max});
}

GasParticle moving_gas(Bin bin) {
  GasParticle gas;
  gas.position = {1, 2, 3};
  gas.velocity = {1, -2, 0.5};
  gas.gravity = {3, 0, -1};
  gas.acceleration = {-1, 4, 2};
  gas.h = 0.1F;
  gas.h_rate = 0.7F;
  gas.density = 5;
  gas.energy = 2;
  gas.energy_rate = -1.5F;
  gas.bin = bin;
  return gas;
}

TEST(Timeline, TheActiveBinsAreThoseWhoseStepsEnd) {
  EXPECT_EQ(highest_active_bin(0), top_bin);
  for (Bin bin = 1; bin <= top_bin; ++bin) EXPECT_EQ(highest_active_bin(ticks_in(bin)), bin);
  EXPECT_EQ(highest_active_bin(12 * ticks_in(30)), 32);
  EXPECT_EQ(step_end(31, 5 * ticks_in(30)), 6 * ticks_in(30));
  EXPECT_EQ(step_end(31, 6 * ticks_in(30)), 8 * ticks_in(30));
}

TEST(Timeline, TimesMeantToFallOnAStepDo) {
  const Timeline timeline({.begin = 0.1, .end = 1.3, .dt_min = 0, .dt_max = 1});
  EXPECT_EQ(timeline.tick_at(0.1), 0);
  EXPECT_EQ(timeline.tick_at(0.4), last_tick / 4);
  EXPECT_EQ(timeline.tick_at(0.1 + 3 * 0.3), last_tick / 4 * 3);
  EXPECT_EQ(timeline.time_at(last_tick), 1.3);
  EXPECT_GT(timeline.tick_at(1e300), last_tick);
}

TEST(Timeline, StepsAreRoundedDownToABin) {
  test::Random random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    const double dt = std::exp2(random.real(-29, 0));
    ASSERT_EQ(unit_run().next_bin(dt, 0, top_bin), 56 + std::floor(std::log2(dt))) << dt;
  }
}

TEST(Timeline, StepsAtMostDoubleAndOnlyWhenAligned) {
  EXPECT_EQ(unit_run().next_bin(forever, 40, 50), 41);
  EXPECT_EQ(unit_run().next_bin(forever, 40, 40), 40);
  EXPECT_EQ(unit_run().next_bin(0x1p-26, 40, 40), 30);
}

TEST(Timeline, AnAmpleDurationCoversTheBinAndDtMin) {
  EXPECT_EQ(unit_run().ample_for(50, {}), 0x1p-6);
  EXPECT_NEAR(unit_run().ample_for(20, {}), 1e-9, 1e-14);
}

TEST(Timeline, DtMaxCapsTheStep) {
  EXPECT_EQ(unit_run(0.125).next_bin(forever, 0, top_bin), 53);
  EXPECT_EQ(unit_run(0.124).next_bin(forever, 0, top_bin), 52);
}

TEST(Timeline, ADtMaxFarBeyondTheRunGivesTheTopBin) {
  for (const double dt_max : {2.0, 100.0, 1000.0, 1e30}) {
    EXPECT_EQ(unit_run(dt_max).next_bin(forever, 0, top_bin), top_bin) << dt_max;
  }
}

TEST(Timeline, RefusesStepsBelowDtMinAndNaN) {
  EXPECT_TRUE(unit_run().allows(1e-9));
  EXPECT_FALSE(unit_run().allows(0.99e-9));
  EXPECT_FALSE(unit_run().allows(std::nan("")));
}

TEST(Timeline, TheClockCountsFromEachBinsOwnStart) {
  const Clock clock = unit_run().clock(5 * ticks_in(52), 6 * ticks_in(52));
  EXPECT_EQ(clock.active, 53);
  EXPECT_EQ(clock.elapsed[52].drift, 1.0 / 16);
  EXPECT_EQ(clock.elapsed[53].drift, 2.0 / 16);
  EXPECT_EQ(clock.elapsed[54].drift, 2.0 / 16);
  EXPECT_EQ(clock.elapsed[55].drift, 6.0 / 16);
  EXPECT_EQ(clock.opening[55].time, 0.25);
  EXPECT_EQ(clock.closing[0].time, 0);
}

/// How far an oscillator of unit frequency is from its true phase point after the run.
double oscillator_error(Bin bin) {
  Body body;
  body.position.x = 1;
  body.gravity.x = -1;
  body.bin = bin;
  for (Tick tick = 0; tick < last_tick; tick += ticks_in(bin)) {
    const Clock clock = unit_run().clock(tick, tick + ticks_in(bin));
    drift_to_step_end(body, clock);
    body.gravity = (-1.0 * body.position).as<float>();
    kick(body, clock);
  }
  return std::hypot(body.position.x - std::cos(1.0), body.velocity.x + std::sin(1.0));
}

TEST(Leapfrog, IsOfSecondOrder) { EXPECT_NEAR(oscillator_error(53) / oscillator_error(52), 4, 0.05); }

TEST(Leapfrog, AKickAtMostHalvesTheEnergyAndRespectsTheFloor) {
  const Clock clock = unit_run().clock(0, ticks_in(55));
  GasParticle gas = moving_gas(55);
  kick_energy(gas, clock.opening[gas.bin], 0);
  EXPECT_EQ(gas.energy, 1.625);
  gas.energy_rate = -100;
  kick_energy(gas, clock.opening[gas.bin], 0);
  EXPECT_EQ(gas.energy, 0.8125);
  kick_energy(gas, clock.opening[gas.bin], 0.5);
  EXPECT_EQ(gas.energy, 0.5);
  EXPECT_EQ(gas.energy_rate, 0);
}

TEST(Leapfrog, ARewoundStepEndsAsIfItsFirstRatesHadNeverBeen) {
  const Clock clock = unit_run().clock(0, ticks_in(54));
  const auto step = [&](GasParticle& gas, float rate) {
    drift_to_step_end(gas, clock);
    kick_energy(gas, clock.opening[gas.bin], 0);
    gas.gravity = {rate, 1, -rate};
    gas.acceleration = {2, rate, rate};
    gas.energy_rate = rate;
    kick_energy(gas, clock.closing[gas.bin], 0);
    kick(gas, clock);
    gas.last_bin = std::exchange(gas.bin, 50);
  };
  GasParticle direct = moving_gas(54), repeated = direct;
  step(direct, 3);
  step(repeated, -4);
  rewind(repeated, clock);
  unkick_energy(repeated, clock.closing[54]);
  unkick_energy(repeated, clock.opening[54]);
  step(repeated, 3);
  EXPECT_LT(norm(repeated.position - direct.position), 1e-14);
  EXPECT_LT(norm(repeated.velocity - direct.velocity), 1e-6);
  EXPECT_NEAR(repeated.energy, direct.energy, 1e-6);
}

TEST(Leapfrog, GasThatCooledToItsLimitIsRewoundToAPositivePrediction) {
  const Clock clock = unit_run().clock(0, ticks_in(55));
  GasParticle gas = moving_gas(55);
  gas.energy_rate = -100;
  kick_energy(gas, clock.closing[55], 0);
  unkick_energy(gas, clock.closing[55]);
  unkick_energy(gas, clock.opening[55]);
  EXPECT_EQ(predict_gas(gas, 3, clock.elapsed[55].drift).energy, 1);
  kick_energy(gas, clock.opening[55], 0);
  EXPECT_EQ(gas.energy, 2);
}

TEST(Leapfrog, WakingLeavesThePresentAsPredicted) {
  const Tick now = 27 * ticks_in(48);
  const Clock clock = unit_run().clock(now, now);
  const GasParticle asleep = moving_gas(54);
  const GasPrediction expected = predict_gas(asleep, 3, clock.elapsed[54].drift);
  for (Bin bin = 47; bin < 54; ++bin) {
    GasParticle woken = asleep;
    wake(woken, bin, clock, 3, 0);
    const GasPrediction found = predict_gas(woken, 3, clock.elapsed[bin].drift);
    EXPECT_EQ(woken.bin, bin);
    EXPECT_LT(norm(predict_position(woken, clock) - predict_position(asleep, clock)), 1e-14);
    EXPECT_LT(norm(predict_velocity(woken, clock) - predict_velocity(asleep, clock)), 1e-6);
    EXPECT_NEAR(found.h, expected.h, 1e-7);
    EXPECT_NEAR(found.density, expected.density, 1e-5);
    EXPECT_NEAR(found.energy, expected.energy, 1e-6);
  }
}

}  // namespace
}  // namespace starling::time
