#include <gmock/gmock.h>

#include <limits>
#include <random>
#include <set>

#include "tasks/conflicts.hpp"
#include "tasks/support.hpp"
#include "tasks/ticket_set.hpp"

namespace starling::tasks {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Order : public testing::Test {
 protected:
  TaskId add(const Task& task) {
    return graph.add(task, [this, id = graph.size()](WorkerId) { order_.push_back(id); });
  }

  std::vector<TaskId> run() {
    Scheduler().run(graph);
    return std::exchange(order_, {});
  }

  Graph graph;

 private:
  std::vector<TaskId> order_;
};

TEST_F(Order, TheCriticalPathGoesFirst) {
  const TaskId lone = add({.cost = 400});
  const TaskId head = add({.cost = 1});
  const TaskId tail = add({.cost = 1000});
  graph.depend(head, tail);
  EXPECT_THAT(run(), ElementsAre(head, tail, lone));
  EXPECT_THAT(run(), ElementsAre(head, tail, lone)) << "A graph can be run again.";
}

TEST_F(Order, SimilarTasksRunAsTheyWereAdded) {
  for (const float cost : {95.F, 100.F, 97.F, 99.F}) add({.cost = cost});
  EXPECT_THAT(run(), ElementsAre(0, 1, 2, 3));
}

TEST_F(Order, PathsAreToldApartMoreFinelyWhereOneCouldOutlastTheRest) {
  const TaskId shorter = add({.cost = 950}), longer = add({.cost = 1000});
  for (int i = 0; i < 1000; ++i) add({.cost = 100});
  Adjacency none;
  none.assign(graph.size(), {});
  Priorities priorities;
  priorities.assign(graph, none, 2);
  EXPECT_EQ(priorities.task(0), shorter);
  priorities.assign(graph, none, 64);
  EXPECT_EQ(priorities.task(0), longer);
}

TEST_F(Order, AnUrgentTaskRunsAsSoonAsItIsReady) {
  const TaskId first = add({.cost = 1000});
  const TaskId second = add({.cost = 1000});
  const TaskId send = add({.cost = 1, .urgent = true});
  graph.depend(first, send);
  EXPECT_THAT(run(), ElementsAre(first, send, second));
}

TEST_F(Order, WhatLeadsToAnAwaitedTaskGoesFirstInTheOrderOfThose) {
  const TaskId own = add({.cost = 1000, .urgent = true});
  const TaskId for_second = add({.cost = 1000});
  const TaskId for_first = add({.cost = 1});
  const TaskId first = add({.awaited = true});
  const TaskId second = add({.awaited = true});
  graph.depend(for_first, first);
  graph.depend(for_second, second);
  EXPECT_THAT(run(), ElementsAre(for_first, first, for_second, second, own));
}

TEST_F(Order, TurnsGoLastAndIgnoreThePath) {
  const TaskId third = add({.cost = 1000, .turn = 70});
  const TaskId first = add({.cost = 1, .turn = 1});
  const TaskId second = add({.cost = 1000, .turn = 2});
  const TaskId plain = add({.cost = 1});
  const TaskId sequel = add({.cost = 1, .urgent = true, .turn = 99});
  graph.depend(first, sequel);
  EXPECT_THAT(run(), ElementsAre(plain, first, sequel, second, third));
}

TEST_F(Order, SenselessCostsLoseNoTask) {
  using Limits = std::numeric_limits<float>;
  for (const float cost : {0.F, -1.F, Limits::quiet_NaN(), Limits::infinity()}) add({.cost = cost});
  EXPECT_THAT(run(), testing::UnorderedElementsAre(0, 1, 2, 3));
}

TEST(TicketSet, AgreesWithAnOrderedSet) {
  TicketSet set;
  for (const Ticket limit : {300'000U, 1U, 64U, 65U, 4096U, 4097U}) {
    std::mt19937 random(limit);
    set.reset(limit);
    set.insert(limit - 1);
    std::set<Ticket> twin{limit - 1};
    for (int step = 0; step < 3000 || !twin.empty(); ++step) {
      if (step < 3000 && random() % 3 != 0) {
        const Ticket ticket = random() % limit;
        if (twin.insert(ticket).second) set.insert(ticket);
      } else if (!twin.empty()) {
        ASSERT_EQ(set.take_lowest(), twin.extract(twin.begin()).value());
      }
      ASSERT_EQ(set.empty(), twin.empty());
    }
  }
}

TEST(Conflicts, AReleaseGrantsOnlyThoseWhoCanRun) {
  Graph graph;
  for (const auto& needs : std::vector<std::vector<Resource>>{{0}, {1}, {0, 1}, {0}, {0}}) {
    const TaskId task = graph.add({}, nothing);
    for (const Resource resource : needs) graph.conflict(task, resource);
  }
  Conflicts conflicts;
  conflicts.assign(graph);
  const auto release = [&](TaskId task) {
    std::vector<TaskId> granted;
    conflicts.release(task, granted);
    for (const TaskId next : granted) EXPECT_TRUE(conflicts.acquire(next));
    return granted;
  };

  for (TaskId task = 0; task < graph.size(); ++task) EXPECT_EQ(conflicts.acquire(task), task < 2);
  EXPECT_THAT(release(0), ElementsAre(3));
  EXPECT_THAT(release(1), IsEmpty());
  EXPECT_THAT(release(3), ElementsAre(4));
  EXPECT_THAT(release(4), ElementsAre(2));
  EXPECT_THAT(release(2), IsEmpty());
}

}  // namespace
}  // namespace starling::tasks
