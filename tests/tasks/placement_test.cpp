#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <limits>
#include <set>

#include "numa/environment.hpp"
#include "tasks/queues.hpp"
#include "tasks/support.hpp"

namespace starling::tasks {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::SizeIs;
using testing::UnorderedElementsAre;

constexpr std::array<unsigned, 4> two_nodes{0, 0, 1, 1};

/// What a worker finds when worker w's queue holds the tickets w and w + 4.
std::vector<Ticket> drained_by(WorkerId worker, Stealing stealing) {
  Queues queues(two_nodes, stealing);
  queues.open(8, false);
  for (Ticket ticket = 8; ticket-- > 0;) queues.push(static_cast<float>(ticket % 4) / 4, ticket);
  std::vector<Ticket> found;
  while (const auto ticket = queues.pop(worker)) found.push_back(*ticket);
  return found;
}

TEST(Stealing, EachPolicyRobsItsVictimsInOrder) {
  EXPECT_THAT(drained_by(1, Stealing::local_and_remote), ElementsAre(1, 5, 2, 6, 3, 7, 0, 4));
  EXPECT_THAT(drained_by(1, Stealing::prefer_local), ElementsAre(1, 5, 0, 4, 2, 6, 3, 7));
  EXPECT_THAT(drained_by(1, Stealing::local_only), ElementsAre(1, 5, 0, 4));
}

TEST(Stealing, IsCountedByWhetherItCrossesNodes) {
  Queues queues(two_nodes, Stealing::prefer_local);
  queues.open(8, false);
  for (Ticket ticket = 0; ticket < 8; ++ticket) queues.push(static_cast<float>(ticket % 4) / 4, ticket);
  while (queues.pop(1)) {
  }
  EXPECT_EQ(queues.steals().local, 2);
  EXPECT_EQ(queues.steals().remote, 4);
}

/// The workers that run `count` tasks of one home, none of which ends until all have started.
std::vector<WorkerId> meet(Scheduler& scheduler, unsigned count, float home) {
  std::vector<WorkerId> workers(count);
  std::atomic<unsigned> arrived = 0;
  Graph graph;
  for (WorkerId& worker : workers) {
    graph.add({.cost = heavy.cost, .home = home}, [&](WorkerId id) {
      worker = id;
      ++arrived;
      await([&] { return arrived == count; });
    });
  }
  scheduler.run(graph);
  return workers;
}

TEST(Stealing, CrossesNodesUnlessLocalOnly) {
  const numa::Setting synthetic("HWLOC_SYNTHETIC", "numa:2 core:2 pu:1");
  for (const Stealing stealing : {Stealing::prefer_local, Stealing::local_and_remote}) {
    Scheduler scheduler({.threads = 4, .pinning = numa::Pinning::equal, .stealing = stealing});
    EXPECT_THAT(meet(scheduler, 4, 0.9F), UnorderedElementsAre(0, 1, 2, 3));
  }
  Scheduler scheduler({.threads = 4, .pinning = numa::Pinning::equal, .stealing = Stealing::local_only});
  EXPECT_THAT(meet(scheduler, 2, 0.9F), UnorderedElementsAre(2, 3));
}

TEST(Placement, ATaskGoesToTheWorkerThatItsHomeNames) {
  const numa::Setting synthetic("HWLOC_SYNTHETIC", "numa:3 core:1 pu:1");
  Scheduler scheduler({.threads = 3, .pinning = numa::Pinning::equal, .stealing = Stealing::local_only});
  std::array<WorkerId, 6> workers{};
  scheduler.for_each(heavy, workers.size(), [&](std::size_t i, WorkerId worker) { workers[i] = worker; });
  EXPECT_THAT(workers, ElementsAre(0, 0, 1, 1, 2, 2));

  EXPECT_THAT(meet(scheduler, 1, 1), ElementsAre(2));
  EXPECT_THAT(meet(scheduler, 1, -1), ElementsAre(0));
  EXPECT_THAT(meet(scheduler, 1, std::numeric_limits<float>::quiet_NaN()), ElementsAre(0));
}

TEST(Placement, ACheapGraphStaysWithTheCaller) {
  const numa::Setting synthetic("HWLOC_SYNTHETIC", "numa:3 core:1 pu:1");
  Scheduler scheduler({.threads = 3, .pinning = numa::Pinning::equal, .stealing = Stealing::local_only});
  std::vector<std::thread::id> threads(100);
  scheduler.for_each({.cost = 10}, threads.size(),
                     [&](std::size_t i, WorkerId) { threads[i] = std::this_thread::get_id(); });
  EXPECT_THAT(threads, Each(std::this_thread::get_id()));
}

/// Each worker's affinity mask.
std::vector<std::vector<int>> masks(const SchedulerOptions& options) {
  std::vector<std::vector<int>> result(options.threads);
  std::atomic<unsigned> arrived = 0;
  Scheduler(options).for_each(heavy, options.threads, [&](std::size_t, WorkerId worker) {
    result[worker] = numa::allowed_cpus();
    ++arrived;
    await([&] { return arrived == options.threads; });
  });
  return result;
}

TEST(Placement, WorkersAreNotPinnedByDefault) {
  EXPECT_THAT(masks({.threads = 2}), Each(numa::allowed_cpus()));
}

TEST(Placement, MorePinnedWorkersThanProcessorsCoverTheMask) {
  const std::vector<int> allowed = numa::allowed_cpus();
  std::set<int> used;
  for (const auto& mask :
       masks({.threads = static_cast<unsigned>(allowed.size()) + 1, .pinning = numa::Pinning::compact})) {
    ASSERT_THAT(mask, SizeIs(1));
    used.insert(mask[0]);
  }
  EXPECT_THAT(used, testing::ElementsAreArray(allowed));
  EXPECT_EQ(numa::allowed_cpus(), allowed);
}

}  // namespace
}  // namespace starling::tasks
