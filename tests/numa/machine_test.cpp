#include "numa/machine.hpp"

#include <gmock/gmock.h>

#include <future>

#include "base/error.hpp"
#include "numa/environment.hpp"

namespace starling::numa {
namespace {

using testing::ElementsAre;
using testing::SizeIs;

/// Calls `function` on a thread whose mask holds one processor.
template <class Function>
auto confined_to(int cpu, Function function) {
  return std::async(std::launch::async,
                    [=] {
                      cpu_set_t mask;
                      CPU_ZERO(&mask);
                      CPU_SET(cpu, &mask);
                      EXPECT_EQ(sched_setaffinity(0, sizeof mask, &mask), 0);
                      return function();
                    })
      .get();
}

TEST(Machine, ReadsASyntheticTopologyWhateverTheMask) {
  const Setting synthetic("HWLOC_SYNTHETIC", "pack:2 numa:2 core:3 pu:2");
  const Topology topology = confined_to(allowed_cpus().back(), [] { return Machine().topology(); });
  EXPECT_EQ(topology.numa_nodes(), 4U);
  EXPECT_EQ(topology.cores(), 12U);
  ASSERT_EQ(topology.pus(), 24U);
  EXPECT_EQ(topology.places[15], (Place{.numa_node = 2, .core = 7, .pu = 15}));
}

TEST(Machine, AHardwareThreadWithoutACoreCountsAsOne) {
  const Setting synthetic("HWLOC_SYNTHETIC", "pack:2 pu:3");
  EXPECT_EQ(Machine().topology().cores(), 6U);
}

TEST(Machine, RefusesABadDescription) {
  const Setting synthetic("HWLOC_SYNTHETIC", "cores:many");
  EXPECT_THROW(Machine(), InputError);
}

TEST(Machine, RefusesAMissingFile) {
  const Setting file("HWLOC_XMLFILE", "no-such-topology.xml");
  EXPECT_THROW(Machine(), InputError);
}

TEST(Machine, ListsWhatTheMaskAllows) { EXPECT_EQ(Machine().topology().pus(), allowed_cpus().size()); }

TEST(Machine, BindsWithinTheMask) {
  const int cpu = allowed_cpus().back();
  const std::vector<int> bound = confined_to(cpu, [] {
    Machine machine;
    EXPECT_EQ(machine.topology().pus(), 1U);
    machine.bind_caller(machine.topology().places.front());
    return allowed_cpus();
  });
  EXPECT_THAT(bound, ElementsAre(cpu));
}

TEST(Machine, GivesTheCallerItsMaskBack) {
  const std::vector<int> before = allowed_cpus();
  {
    Machine machine;
    machine.bind_caller(machine.topology().places.back());
    EXPECT_THAT(allowed_cpus(), SizeIs(1));
  }
  EXPECT_EQ(allowed_cpus(), before);
}

}  // namespace
}  // namespace starling::numa
