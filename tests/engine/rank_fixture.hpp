#pragma once

#include <gtest/gtest.h>

#include "domain/domain.hpp"
#include "domain/runtime.hpp"
#include "exchange/observer.hpp"

namespace starling::engine {

/// A rank of two threads, with no cells and no physics.
struct RankTest : testing::Test {
  const comm::World world;
  tasks::Scheduler scheduler{{.threads = 2}};
  Runtime runtime{.world = world, .scheduler = scheduler};
  Domain domain;
  Observer nobody;
};

}  // namespace starling::engine
