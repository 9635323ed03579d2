#include "run/forecast.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace starling::app {
namespace {

TEST(Forecast, IsExactAtASteadyPaceWhereverTheRunStarts) {
  Forecast forecast;
  EXPECT_TRUE(std::isinf(forecast.seconds_left(7, 300)));
  for (int step = 1; step < 300; ++step)
    EXPECT_DOUBLE_EQ(forecast.seconds_left(7 + 2 * step, 300 - step), 2 * (300 - step));
}

TEST(Forecast, ForgetsAQuickStart) {
  Forecast forecast;
  double now = 0, left = 0;
  for (int step = 0; step <= 500; ++step)
    left = forecast.seconds_left(now += step < 100 ? 1 : 10, 1000 - step);
  EXPECT_DOUBLE_EQ(left, 5000);
}

}  // namespace
}  // namespace starling::app
