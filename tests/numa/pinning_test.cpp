#include "numa/pinning.hpp"

#include <gmock/gmock.h>

namespace starling::numa {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Topology regular(unsigned nodes, unsigned cores_per_node, unsigned pus_per_core) {
  Topology topology;
  for (unsigned pu = 0; pu < nodes * cores_per_node * pus_per_core; ++pu) {
    topology.places.push_back({pu / pus_per_core / cores_per_node, pu / pus_per_core, pu});
  }
  return topology;
}

std::vector<unsigned> pus(const Topology& topology, Pinning pinning, unsigned threads) {
  std::vector<unsigned> result;
  for (const Place& place : place_threads(topology, pinning, threads)) result.push_back(place.pu);
  return result;
}

TEST(Pinning, EqualGivesTheRemainderToTheFirstNodes) {
  const Topology topology = regular(3, 4, 1);
  EXPECT_THAT(pus(topology, Pinning::equal, 1), ElementsAre(0));
  EXPECT_THAT(pus(topology, Pinning::equal, 3), ElementsAre(0, 4, 8));
  EXPECT_THAT(pus(topology, Pinning::equal, 8), ElementsAre(0, 1, 2, 4, 5, 6, 8, 9));
}

TEST(Pinning, EqualUsesEveryCoreBeforeASecondHardwareThread) {
  const Topology topology = regular(2, 2, 2);
  EXPECT_THAT(pus(topology, Pinning::equal, 4), ElementsAre(0, 2, 4, 6));
  EXPECT_THAT(pus(topology, Pinning::equal, 5), ElementsAre(0, 2, 1, 4, 6));
  EXPECT_THAT(pus(topology, Pinning::equal, 8), ElementsAre(0, 2, 1, 3, 4, 6, 5, 7));
}

TEST(Pinning, CompactFillsOneNodesCoresAfterAnother) {
  const Topology topology = regular(2, 3, 2);
  EXPECT_THAT(pus(topology, Pinning::compact, 2), ElementsAre(0, 2));
  EXPECT_THAT(pus(topology, Pinning::compact, 4), ElementsAre(0, 2, 4, 6));
}

TEST(Pinning, CompactIsEqualFromOneThreadACore) {
  const Topology topology = regular(2, 3, 2);
  for (unsigned threads = 6; threads < 30; ++threads) {
    EXPECT_EQ(pus(topology, Pinning::compact, threads), pus(topology, Pinning::equal, threads));
  }
}

TEST(Pinning, SurplusThreadsGoRoundAgain) {
  EXPECT_THAT(pus(regular(2, 2, 1), Pinning::equal, 7), ElementsAre(0, 1, 0, 1, 2, 3, 2));
}

TEST(Pinning, ANodeThatTheMaskCutsShortIsNotOverfilled) {
  const Topology masked{{{1, 7, 14}, {2, 8, 16}, {2, 9, 18}, {2, 10, 20}}};
  EXPECT_THAT(pus(masked, Pinning::equal, 2), ElementsAre(14, 16));
  EXPECT_THAT(pus(masked, Pinning::equal, 4), ElementsAre(14, 16, 18, 20));
}

TEST(Pinning, NonePlacesNobody) { EXPECT_THAT(pus(regular(2, 2, 2), Pinning::none, 4), IsEmpty()); }

}  // namespace
}  // namespace starling::numa
