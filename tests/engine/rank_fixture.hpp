#pragma once

#include <gtest/gtest.h>

#include "domain/rank.hpp"

namespace starling::engine {

/// A rank of two threads, with no cells and no physics.
struct RankTest : testing::Test {
  const comm::World world;
  tasks::Scheduler scheduler{{.threads = 2}};
  Rank rank{.given = {},
            .physics = {},
            .timeline = time::Timeline({0, 1, 0, 1}),
            .world = world,
            .scheduler = scheduler};
};

}  // namespace starling::engine
