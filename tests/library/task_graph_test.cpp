#include "starling/task_graph.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <thread>
#include <vector>

namespace starling {
namespace {

TEST(TaskGraph, KeepsOrderAndConflictsOnEveryRun) {
  TaskGraph graph({.threads = 4});
  int sum = 0, seen = 0;
  const auto add_one = [&] {
    const int before = sum;
    std::this_thread::yield();
    sum = before + 1;
  };
  std::vector<TaskGraph::Id> all(200);
  for (TaskGraph::Id& id : all) id = graph.add(add_one, {.holds = {SIZE_MAX, SIZE_MAX}});
  graph.add([&] { seen = sum; }, {.after = all});
  graph.run();
  graph.run();
  EXPECT_EQ(seen, 400);
  graph.clear();
  graph.run();
  EXPECT_EQ(sum, 400);
}

TEST(TaskGraph, ARefusedTaskIsNotAdded) {
  TaskGraph graph;
  EXPECT_THROW(graph.add([] {}, {.after = {0}}), std::invalid_argument);
  EXPECT_THROW(graph.add([] {}, {.seconds = std::nan("")}), std::invalid_argument);
  EXPECT_THROW(graph.add(nullptr), std::invalid_argument);
  EXPECT_EQ(graph.add([] {}), 0U);
  EXPECT_THROW(TaskGraph({.threads = 0}), std::invalid_argument);
}

TEST(TaskGraph, ATaskThatChangesItsGraphFailsTheRunAndNoLaterOne) {
  TaskGraph graph({.threads = 2});
  bool ran = false;
  graph.add([&] { ran = true; }, {.after = {graph.add([&] { graph.clear(); })}});
  EXPECT_THROW(graph.run(), std::logic_error);
  EXPECT_FALSE(ran);
  graph.clear();
  graph.add([&] { ran = true; });
  graph.run();
  EXPECT_TRUE(ran);
}

}  // namespace
}  // namespace starling
