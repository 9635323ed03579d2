#include "exchange/bundles.hpp"

#include <gmock/gmock.h>

#include <utility>

namespace starling::engine {
namespace {

using testing::ElementsAre;

TEST(Bundles, PeersTakeTurnsFromTheNextRankOnAndEndTogether) {
  constexpr int sender = 2;
  const std::vector peers{0, 0, 0, 0, 0, 0, 0, 0, 1, 3, 3, 3, 3};
  std::vector<std::pair<int, std::size_t>> found;
  for (const std::span<const int> bundle :
       bundle_in_turns(std::span(peers), 2, [](int peer) { return std::pair(+sender, peer); }))
    found.emplace_back(bundle[0], bundle.size());
  const auto two_to = [](int peer) { return std::pair(peer, 2); };
  EXPECT_THAT(found,
              ElementsAre(two_to(3), two_to(0), std::pair(1, 1), two_to(0), two_to(3), two_to(0), two_to(0)));
}

}  // namespace
}  // namespace starling::engine
