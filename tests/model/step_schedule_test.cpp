#include "model/step_schedule.hpp"

#include <gtest/gtest.h>

namespace starling::model {
namespace {

using engine::DataId;

TEST(StepSchedule, ThePartsOfACellRunSideBySideBetweenItsStages) {
  const auto task = [](float seconds) {
    return Workload::Task{.cell = 0, .sources = 0, .estimate = 1, .seconds = seconds};
  };
  Workload step;
  step.stages.resize(3);
  step.stages[0].writes = {DataId::far_field};
  step.stages[0].tasks = {task(100)};
  step.stages[1].reads = {{DataId::far_field, false}};
  step.stages[1].writes = {DataId::gravity};
  step.stages[1].tasks = {task(40), task(30), task(20), task(2)};
  step.stages[2].reads = {{DataId::gravity, false}};
  step.stages[2].tasks = {task(1)};
  step.stages[2].ends_graph = true;

  const Recording::Epoch epoch;
  const std::vector<Layout::Home> homes{{.top_leaf = 0, .rank = 0}};
  std::vector<Copies> copies(1);
  const auto seconds_on = [&](int threads) {
    const Cluster cluster{.threads = threads};
    return play(schedule_step(step, epoch, homes, cluster, copies), cluster).seconds;
  };
  EXPECT_EQ(seconds_on(1), 193);
  EXPECT_EQ(seconds_on(8), 143);
}

TEST(StepSchedule, AReaderWaitsForAllThatIsWrittenInItsSourcesTopLeaves) {
  Workload step;
  step.stages.resize(2);
  step.stages[0].writes = {DataId::densities};
  for (const auto& [cell, seconds] : {std::pair(0U, 1.0F), {1U, 10.0F}, {2U, 50.0F}})
    step.stages[0].tasks.push_back({.cell = cell, .sources = 0, .estimate = 1, .seconds = seconds});
  step.stages[1].reads = {{DataId::densities, true}};
  step.stages[1].tasks = {{.cell = 0, .sources = 1, .estimate = 1, .seconds = 100}};
  step.stages[1].sources = {0};
  step.stages[1].ends_graph = true;

  const std::vector<Layout::Home> homes{
      {.top_leaf = 0, .rank = 0}, {.top_leaf = 0, .rank = 0}, {.top_leaf = 1, .rank = 0}};
  std::vector<Copies> copies(homes.size());
  const Cluster cluster{.threads = 8};
  EXPECT_EQ(play(schedule_step(step, {}, homes, cluster, copies), cluster).seconds, 110);
}

}  // namespace
}  // namespace starling::model
