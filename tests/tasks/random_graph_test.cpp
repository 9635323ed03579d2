#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <random>
#include <set>
#include <tuple>

#include "numa/environment.hpp"
#include "tasks/support.hpp"

namespace starling::tasks {
namespace {

/// A random graph whose tasks check the scheduler's promises. They share plain variables, so that
/// ThreadSanitizer also checks that dependencies and conflicts order memory.
class Trial : public Poller {
 public:
  Trial(Graph& graph, unsigned seed) : random_(seed), nodes_(1 + below(400)) {
    graph.clear();
    const unsigned most_dependencies = 1 + below(12);
    for (TaskId id = 0; id < nodes_.size(); ++id) {
      const Task task{.kind = "random",
                      .cost = static_cast<float>(below(5000)),
                      .home = static_cast<float>(below(100)) / 100,
                      .urgent = below(10) == 0};
      if (below(10) == 0) {
        graph.add_event(task);
        nodes_[id].event = true;
        unreported_.push_back(id);
      } else if (below(5) == 0) {
        nodes_[id].part_ends.resize(1 + below(20));
        const auto part = [this, id](std::uint32_t i, WorkerId) { run_part(nodes_[id], i); };
        graph.add(task, Parts{part, static_cast<std::uint32_t>(nodes_[id].part_ends.size())});
      } else {
        graph.add(task, [this, id](WorkerId) { run(nodes_[id]); });
        for (unsigned n = below(4); n > 0; --n) hold(graph, id, below(resources));
      }
      for (unsigned n = id == 0 ? 0 : below(most_dependencies); n > 0; --n) wait_for(graph, below(id), id);
    }
    std::ranges::shuffle(unreported_, random_);
  }

  void poll(std::vector<TaskId>& happened) override {
    ASSERT_FALSE(unreported_.empty());
    if (below(4) != 0) return;
    happened.push_back(unreported_.back());
    ++nodes_[unreported_.back()].ends;
    unreported_.pop_back();
  }

  void expect_complete() const {
    EXPECT_THAT(nodes_, testing::Each(testing::Property(&Node::has_ended_once, true)));
    EXPECT_EQ(uses_, expected_uses_);
  }

 private:
  static constexpr unsigned resources = 6;

  struct Node {
    std::set<TaskId> after;  ///< With whatever the events among them wait for.
    std::set<Resource> needs;
    bool event = false;
    int ends = 0;
    std::vector<int> part_ends;

    [[nodiscard]] bool has_ended_once() const {
      return part_ends.empty() ? ends == 1 : std::ranges::count(part_ends, 1) == std::ssize(part_ends);
    }
  };

  unsigned below(unsigned limit) { return random_() % limit; }

  void hold(Graph& graph, TaskId id, Resource resource) {
    graph.conflict(id, resource);
    if (nodes_[id].needs.insert(resource).second) ++expected_uses_[resource];
  }

  void wait_for(Graph& graph, TaskId before, TaskId after) {
    graph.depend(before, after);
    nodes_[after].after.insert(before);
    if (nodes_[before].event)
      nodes_[after].after.insert(nodes_[before].after.begin(), nodes_[before].after.end());
  }

  void expect_unblocked(const Node& node) const {
    for (const TaskId before : node.after) EXPECT_TRUE(nodes_[before].has_ended_once());
  }

  void run_part(Node& node, std::uint32_t part) {
    expect_unblocked(node);
    std::this_thread::yield();
    ++node.part_ends.at(part);
  }

  void run(Node& node) {
    expect_unblocked(node);
    for (const Resource resource : node.needs) EXPECT_FALSE(std::exchange(held_[resource], true));
    if (node.needs.size() > 1) std::this_thread::yield();
    for (const Resource resource : node.needs) {
      ++uses_[resource];
      held_[resource] = false;
    }
    ++node.ends;
  }

  std::mt19937 random_;
  std::vector<Node> nodes_;
  std::vector<TaskId> unreported_;
  std::array<bool, resources> held_{};
  std::array<int, resources> uses_{}, expected_uses_{};
};

class RandomGraphs : public testing::TestWithParam<std::tuple<unsigned, Stealing>> {};

TEST_P(RandomGraphs, RunEveryTaskOnceInOrderAndWithoutConflict) {
  const numa::Setting synthetic("HWLOC_SYNTHETIC", "numa:3 core:2 pu:1");
  const auto [threads, stealing] = GetParam();
  Scheduler scheduler(
      {.threads = threads, .pinning = numa::Pinning::equal, .stealing = stealing, .trace = true});
  Graph graph;
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    Trial trial(graph, 100 * threads + seed);
    scheduler.run(graph, &trial);
    trial.expect_complete();
  }
}

INSTANTIATE_TEST_SUITE_P(Teams, RandomGraphs,
                         testing::Combine(testing::Values(1U, 2U, 4U, 7U),
                                          testing::Values(Stealing::prefer_local, Stealing::local_and_remote,
                                                          Stealing::local_only)));

}  // namespace
}  // namespace starling::tasks
