#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <stdexcept>

#include "base/error.hpp"
#include "tasks/support.hpp"

namespace starling::tasks {
namespace {

class Team : public testing::TestWithParam<unsigned> {
 protected:
  void expect_usable() {
    int runs = 0;
    graph.clear();
    for (int i = 0; i < 10; ++i) graph.conflict(graph.add(heavy, [&](WorkerId) { ++runs; }), 0);
    scheduler.run(graph);
    EXPECT_EQ(runs, 10);
  }

  Scheduler scheduler{{.threads = GetParam()}};
  Graph graph;
};

INSTANTIATE_TEST_SUITE_P(Threads, Team, testing::Values(1U, 3U));

TEST_P(Team, AnEmptyLoopCallsNothing) {
  scheduler.for_each(heavy, 0, [](std::size_t, WorkerId) { FAIL(); });
  expect_usable();
}

TEST_P(Team, ALoopRunsEachJobOnce) {
  for (const std::size_t count : {1, 2, 3, 4, 191, 192, 193, 10'007}) {
    std::vector<int> runs(count);
    scheduler.for_each(heavy, count, [&](std::size_t i, WorkerId) { ++runs.at(i); });
    EXPECT_EQ(runs, std::vector(count, 1));
  }
}

TEST_P(Team, AllWorkersShareTheTaskThatHasPartsForThem) {
  std::atomic<unsigned> arrived = 0;
  const auto meet = [&](std::uint32_t, WorkerId) {
    ++arrived;
    await([&] { return arrived == scheduler.workers(); });
  };
  graph.add(heavy, Parts{meet, scheduler.workers()});
  scheduler.run(graph);
  EXPECT_EQ(arrived, scheduler.workers());
}

TEST_P(Team, TasksRunWhileAnEventIsOutstanding) {
  std::atomic<bool> computed = false;
  bool arrived = false;
  bool unpacked = false;
  const TaskId message = graph.add_event({});
  graph.depend(message, graph.add(heavy, [&](WorkerId) { unpacked = arrived; }));
  graph.add(heavy, [&](WorkerId) { computed = true; });
  PollWith poller([&](std::vector<TaskId>& happened) {
    EXPECT_FALSE(arrived) << "Nothing is left to poll for.";
    arrived = computed;
    if (arrived) happened.push_back(message);
  });
  scheduler.run(graph, &poller);
  EXPECT_TRUE(unpacked);
}

TEST_P(Team, EventsReportedEarlyEndWithTheirDependencies) {
  constexpr TaskId events = 100'000;
  std::atomic<bool> reported = false;
  bool sent = false;
  bool in_order = false;
  graph.add(heavy, [&](WorkerId) {
    await([&] { return reported.load(); });
    sent = true;
  });
  for (TaskId id = 0; id < events; ++id) graph.depend(id, graph.add_event({}));
  graph.depend(events, graph.add(heavy, [&](WorkerId) { in_order = sent; }));
  PollWith poller([&](std::vector<TaskId>& happened) {
    for (TaskId id = 1; id <= events; ++id) happened.push_back(id);
    reported = true;
  });
  scheduler.run(graph, &poller);
  EXPECT_TRUE(in_order);
}

TEST_P(Team, AnExceptionEndsTheRunThoughAnEventNeverHappens) {
  graph.add_event({});
  for (int i = 0; i < 5; ++i) {
    const TaskId thrower = graph.add(heavy, [](WorkerId) { throw RunError("no"); });
    graph.conflict(thrower, 0);
    graph.depend(thrower, graph.add(heavy, [](WorkerId) { FAIL(); }));
  }
  PollWith silent([](std::vector<TaskId>&) {});
  EXPECT_THROW(scheduler.run(graph, &silent), RunError);
  expect_usable();
}

TEST_P(Team, AnExceptionOfThePollerEndsTheRun) {
  const TaskId event = graph.add_event({});
  graph.depend(event, graph.add(heavy, [](WorkerId) { FAIL(); }));
  PollWith broken([](std::vector<TaskId>&) { throw RunError("no"); });
  EXPECT_THROW(scheduler.run(graph, &broken), RunError);
  expect_usable();
}

TEST_P(Team, RefusesAPollerThatIsAbsentOrWrong) {
  const TaskId event = graph.add_event({});
  const TaskId task = graph.add(heavy, nothing);
  EXPECT_THROW(scheduler.run(graph), std::logic_error);
  for (const auto& report : std::vector<std::vector<TaskId>>{{task}, {event, event}, {99}}) {
    PollWith wrong([&](std::vector<TaskId>& happened) { happened = report; });
    EXPECT_THROW(scheduler.run(graph, &wrong), std::logic_error);
  }
  expect_usable();
}

TEST_P(Team, RefusesARunFromATask) {
  graph.add(heavy, [&](WorkerId) { scheduler.for_each({}, 1, [](std::size_t, WorkerId) {}); });
  EXPECT_THROW(scheduler.run(graph), std::logic_error);
  expect_usable();
}

TEST(Scheduler, WakesWorkersThatFellAsleep) {
  Scheduler scheduler({.threads = 3});
  const auto dawdle = [](WorkerId) { std::this_thread::sleep_for(std::chrono::milliseconds(20)); };
  std::atomic<int> arrived = 0;
  Graph graph;
  const TaskId first = graph.add(heavy, dawdle);
  for (int i = 0; i < 3; ++i) {
    graph.depend(first, graph.add(heavy, [&](WorkerId) {
      ++arrived;
      await([&] { return arrived == 3; });
    }));
  }
  graph.depend(1, graph.add(heavy, dawdle));
  scheduler.run(graph);
  EXPECT_EQ(arrived, 3);
}

TEST(Scheduler, NeedsAThread) { EXPECT_THROW(Scheduler({.threads = 0}), InputError); }

TEST(Graph, RefusesWhatCouldNeverRun) {
  Graph graph;
  const TaskId task = graph.add({}, nothing);
  const TaskId event = graph.add_event({});
  EXPECT_THROW(graph.depend(event, task), std::logic_error);
  EXPECT_THROW(graph.depend(task, task), std::logic_error);
  EXPECT_THROW(graph.depend(task, graph.size()), std::logic_error);
  EXPECT_THROW(graph.conflict(event, 0), std::logic_error);
  EXPECT_THROW(graph.add({}, nullptr), std::logic_error);
  const auto no_part = [](std::uint32_t, WorkerId) {};
  EXPECT_THROW(graph.conflict(graph.add({}, Parts{no_part, 2}), 0), std::logic_error);
  EXPECT_THROW(graph.add({}, Parts{no_part, 0}), std::logic_error);
}

}  // namespace
}  // namespace starling::tasks
