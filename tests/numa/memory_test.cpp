// The tests of placement hold on any machine, and bite on one with several NUMA nodes, such as the guest
// that tests/numa/in-guest boots. They ask the kernel by other calls than the code under test does.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <linux/mempolicy.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <set>

#include "base/error.hpp"
#include "numa/array.hpp"
#include "numa/energy.hpp"
#include "numa/environment.hpp"
#include "numa/machine.hpp"
#include "tasks/support.hpp"

namespace starling::numa {
namespace {

using testing::HasSubstr;

constexpr std::size_t words_in_page = 512, words_per_worker = 1024 * words_in_page;

int node_holding(const void* address) {
  int node = -1;
  syscall(SYS_get_mempolicy, &node, nullptr, 0, address, MPOL_F_NODE | MPOL_F_ADDR);
  return node;
}

int node_of_caller() {
  unsigned node = 0;
  getcpu(nullptr, &node);
  return static_cast<int>(node);
}

double share_on(int node, std::span<const std::size_t> words) {
  std::size_t there = 0;
  for (std::size_t i = 0; i < words.size(); i += words_in_page)
    there += node_holding(&words[i]) == node ? 1 : 0;
  return static_cast<double>(there * words_in_page) / static_cast<double>(words.size());
}

bool system_has_huge_pages() {
  std::string modes;
  return std::getline(std::ifstream("/sys/kernel/mm/transparent_hugepage/enabled"), modes) &&
         modes.find("[never]") == std::string::npos;
}

class Placed : public testing::TestWithParam<std::tuple<Policy, bool>> {
 protected:
  void SetUp() override {
    if (node_holding(this) < 0) GTEST_SKIP() << "The system does not say where pages are.";
    std::atomic<unsigned> arrived = 0;
    scheduler.for_each(tasks::heavy, workers, [&](std::size_t, tasks::WorkerId worker) {
      nodes[worker] = node_of_caller();
      ++arrived;
      tasks::await([&] { return arrived == workers; });
    });
  }

  /// `words` were written by worker 0.
  void expect_in_place(std::span<const std::size_t> words, const Census& census) const {
    const std::set<int> distinct(nodes.begin(), nodes.end());
    if (placement.policy == Policy::first_touch) {
      EXPECT_GE(share_on(nodes[0], words), 0.95);
    } else if (placement.policy == Policy::interleave) {
      for (const int node : distinct) EXPECT_GE(share_on(node, words) * distinct.size(), 0.95);
    } else {
      for (unsigned worker = 0; worker < workers; ++worker) {
        EXPECT_GE(share_on(nodes[worker], words.subspan(worker * words_per_worker, words_per_worker)), 0.95);
      }
    }
    EXPECT_EQ(census.total, words.size_bytes());
    EXPECT_GE(census.in_place, 0.95 * words.size_bytes());
    for (const auto& [node, bytes] : census.on_node) {
      EXPECT_NEAR(bytes, share_on(node, words) * words.size_bytes(), 0.01 * words.size_bytes());
    }
    for (std::size_t i = 0; i < words.size(); i += words_in_page) ASSERT_EQ(words[i], i);
  }

  const Placement placement{std::get<0>(GetParam()), std::get<1>(GetParam())};
  const unsigned workers = Machine().topology().numa_nodes() * 2;
  tasks::Scheduler scheduler{{.threads = workers, .pinning = Pinning::equal, .memory = placement}};
  const Memory& memory = scheduler.memory();
  std::vector<int> nodes = std::vector<int>(workers);
};

TEST_P(Placed, AnArrayLiesWhereItsPolicySays) {
  Array<std::size_t> array(memory, workers * words_per_worker);
  EXPECT_THAT(memory.census(array.copies()).on_node, testing::IsEmpty());
  std::iota(array.span().begin(), array.span().end(), 0);
  const Census census = memory.census(array.copies());
  expect_in_place(array.span(), census);
  EXPECT_EQ(census.huge > 0, placement.huge_pages && system_has_huge_pages());
}

TEST_P(Placed, DataInUseIsMovedThere) {
  std::vector<std::size_t> words(workers * words_per_worker);
  std::iota(words.begin(), words.end(), 0);
  std::vector<Piece> pieces;
  constexpr std::size_t length = words_per_worker / 128;
  for (std::size_t i = 0; i < words.size(); i += length) {
    const float home = (static_cast<float>(i) + 1) / static_cast<float>(words.size());
    pieces.push_back({std::as_bytes(std::span(words).subspan(i, length)), home, home});
  }
  memory.settle(pieces);
  expect_in_place(words, memory.census(pieces));
}

TEST_P(Placed, EachWorkerReadsAReplicaOnItsOwnNode) {
  Array<std::size_t> table(memory, words_per_worker, {Policy::replicate, placement.huge_pages});
  std::iota(table.span().begin(), table.span().end(), 0);
  table.publish();
  for (unsigned worker = 0; worker < workers; ++worker) {
    EXPECT_GE(share_on(nodes[worker], table.seen_by(worker)), 0.95);
    EXPECT_TRUE(std::ranges::equal(table.seen_by(worker), table.span()));
  }
  const Census census = memory.census(table.copies());
  EXPECT_EQ(census.total, table.span().size_bytes() * workers / 2);
  EXPECT_GE(census.in_place, 0.95 * census.total);
}

INSTANTIATE_TEST_SUITE_P(Policies, Placed,
                         testing::Combine(testing::Values(Policy::local, Policy::first_touch,
                                                          Policy::interleave),
                                          testing::Bool()));

TEST(Workers, RunOnTheNodesThatThePinningNames) {
  const Machine machine;
  const std::vector<int> nodes = machine.system_nodes();
  const auto count = static_cast<unsigned>(nodes.size());
  const unsigned cores_in_node = machine.topology().cores() / count;
  for (const Pinning pinning : {Pinning::equal, Pinning::compact}) {
    std::atomic<unsigned> arrived = 0;
    tasks::Scheduler({.threads = count, .pinning = pinning})
        .for_each(tasks::heavy, count, [&](std::size_t, tasks::WorkerId worker) {
          EXPECT_EQ(node_of_caller(), nodes[pinning == Pinning::equal ? worker : worker / cores_in_node]);
          ++arrived;
          tasks::await([&] { return arrived == count; });
        });
  }
}

TEST(Memory, SaysOnceThatAPolicyIsRefusedAndGoesOn) {
  const Memory memory({}, {.of_worker = {0, 1000}, .of_mask = {0, 1000}}, false);
  testing::internal::CaptureStderr();
  Array<std::size_t> table(memory, words_per_worker, {Policy::replicate});
  const Array<std::size_t> other(memory, words_per_worker);
  const std::string said = testing::internal::GetCapturedStderr();
  EXPECT_THAT(said, HasSubstr("refuses to place memory"));
  EXPECT_EQ(std::ranges::count(said, '\n'), 1);

  std::ranges::fill(table.span(), 7);
  table.publish();
  EXPECT_NE(table.seen_by(0).data(), table.seen_by(1).data());
  EXPECT_EQ(table.seen_by(1).back(), 7);
  const Census census = memory.census(table.copies());
  EXPECT_LE(census.in_place, census.total / 2);
}

TEST(Memory, UnpinnedWorkersGetFirstTouch) {
  const tasks::Scheduler scheduler({.threads = 2});
  const Array<char> table(scheduler.memory(), 1, {Policy::replicate});
  EXPECT_EQ(scheduler.memory().census(table.copies()).policy, Policy::first_touch);
  EXPECT_TRUE(Array<char>(scheduler.memory(), 0).span().empty());
  EXPECT_THROW(Array<char>(scheduler.memory(), std::size_t{1} << 60U), RunError);
}

class Powercap : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root); }

  void add(const std::string& zone, const std::string& name, std::uint64_t microjoules) const {
    std::filesystem::create_directories(root / zone);
    std::ofstream(root / zone / "name") << name << '\n';
    std::ofstream(root / zone / "max_energy_range_uj") << "262143328850\n";
    set(zone, microjoules);
  }

  void set(const std::string& zone, std::uint64_t microjoules) const {
    std::ofstream(root / "next") << microjoules << '\n';
    std::filesystem::rename(root / "next", root / zone / "energy_uj");
  }

  const std::filesystem::path root = fmt::format("{}powercap_{}", testing::TempDir(), getpid());
};

TEST_F(Powercap, PackagesAndTheirMemoryAreReadAcrossAWrap) {
  add("intel-rapl:0", "package-0", 1'000'000);
  add("intel-rapl:0:0", "core", 0);
  add("intel-rapl:1", "package-1", 262'142'328'850);
  add("intel-rapl:1:1", "dram", 0);
  add("intel-rapl:2", "psys", 0);
  add("intel-rapl-mmio:0", "package-0", 0);
  EnergyMeter meter(root);
  set("intel-rapl:0", 3'500'000);
  set("intel-rapl:1", 4'000'000);
  set("intel-rapl:1:1", 250'000);
  using testing::FieldsAre;
  EXPECT_THAT(meter.read().domains,
              testing::ElementsAre(FieldsAre("package-0", 2.5), FieldsAre("package-1", 5),
                                   FieldsAre("package-1 memory", 0.25)));
}

TEST_F(Powercap, AWholeTurnBetweenTwoReadingsIsNotLost) {
  add("intel-rapl:0", "package-0", 0);
  EnergyMeter meter(root, std::chrono::milliseconds(1));
  // A pipe takes the file's place, so that writing returns only when the meter's own thread has come.
  const std::filesystem::path pipe = root / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  std::filesystem::rename(pipe, root / "intel-rapl:0" / "energy_uj");
  std::ofstream counter(root / "intel-rapl:0" / "energy_uj");
  set("intel-rapl:0", 1'000'000);
  counter << "200000000000" << std::endl;  // NOLINT(performance-avoid-endl)
  EXPECT_DOUBLE_EQ(meter.read().domains.at(0).joules, 262'144.32885);
}

TEST_F(Powercap, WithoutEveryCounterThereIsNoFigure) {
  EXPECT_THAT(EnergyMeter(root).read().why_none, HasSubstr("no RAPL counters"));
  add("intel-rapl:0", "package-0", 0);
  add("intel-rapl:1", "package-1", 0);
  std::filesystem::remove(root / "intel-rapl:1" / "energy_uj");
  const Energy energy = EnergyMeter(root).read();
  EXPECT_THAT(energy.domains, testing::IsEmpty());
  EXPECT_THAT(energy.why_none, HasSubstr("intel-rapl:1/energy_uj"));
}

}  // namespace
}  // namespace starling::numa
