#include "comm/world.hpp"

#include <gmock/gmock.h>

#include <array>
#include <stdexcept>

#include "comm/native.hpp"
#include "comm/ordered_sum.hpp"

namespace starling::comm {
namespace {

using testing::ElementsAre;
using Numbers = std::vector<std::uint64_t>;

/// Differs for every pair of ranks. Some are empty, and some are too long to be sent eagerly.
Numbers parcel(int from, int to) {
  Numbers numbers(std::size_t{5000} * ((from + 2 * to + 1) % 3));
  std::iota(numbers.begin(), numbers.end(), (std::uint64_t{100} * from + to) << 32);
  return numbers;
}

std::pair<std::string, int> shared_error(const World& world, const std::function<void()>& work) {
  try {
    world.together(work);
  } catch (const SharedError& error) {
    return {error.what(), error.status()};
  }
  return {"", 0};
}

TEST(World, SumsIn64Bits) {
  const World world;
  const std::uint64_t ranks = world.size();
  Numbers values{std::uint64_t{1} << 40, static_cast<std::uint64_t>(world.rank())};
  world.sum(values);
  EXPECT_THAT(values, ElementsAre(ranks << 40, ranks * (ranks - 1) / 2));
}

TEST(World, TakesTheMaximumOfEachElement) {
  const World world;
  std::array values{1.0 * world.rank(), -1.0 - world.rank()};
  world.max(values);
  EXPECT_THAT(values, ElementsAre(world.size() - 1, -1));
}

TEST(OrderedSum, HasTheSameBitsWhoeverHoldsTheTerms) {
  const World world;
  for (const std::uint32_t count : {0, 1, 2, 37, 1000}) {
    const auto total = [count](const World& ranks, std::uint32_t run) {
      OrderedSum<double> sum;
      for (std::uint32_t i = 0; i < count; ++i) {
        if (std::cmp_equal(i / run % ranks.size(), ranks.rank())) sum.add(i, 1 / ((i + 1.0) * (i + 2.0)));
      }
      return sum.total(ranks);
    };
    const double alone = total(World::alone(), 1);
    EXPECT_NEAR(alone, count / (count + 1.0), 1e-14);
    for (const std::uint32_t run : {1, 3, 64}) EXPECT_EQ(total(world, run), alone);
  }
}

TEST(World, GathersInRankOrder) {
  const World world;
  Numbers expected;
  for (int rank = 0; rank < world.size(); ++rank)
    std::ranges::copy(parcel(rank, 0), std::back_inserter(expected));
  EXPECT_EQ(world.all_gather(parcel(world.rank(), 0)), expected);
  EXPECT_TRUE(world.all_gather(Numbers{}).empty());
}

TEST(World, BroadcastsFromAnyRoot) {
  const World world;
  for (int root = 0; root < world.size(); ++root) {
    Numbers items = parcel(world.rank(), 0);
    world.broadcast(items, root);
    EXPECT_EQ(items, parcel(root, 0));
  }
}

TEST(World, ExchangesWithoutCopyingItsOwnShare) {
  const World world;
  std::vector<Numbers> outgoing(world.size());
  for (int to = 0; to < world.size(); ++to) outgoing[to] = parcel(world.rank(), to);
  const std::uint64_t* own = outgoing[world.rank()].data();

  const std::vector<Numbers> incoming = world.exchange(std::move(outgoing));
  ASSERT_EQ(incoming.size(), world.size());
  for (int from = 0; from < world.size(); ++from) EXPECT_EQ(incoming[from], parcel(from, world.rank()));
  EXPECT_EQ(incoming[world.rank()].data(), own);
}

TEST(World, TranspositionsInARowDoNotMix) {
  const World world;
  const auto number = [](int round, int from, int to) -> std::uint64_t {
    return (round + 2 * from + to) % 3 == 0 ? 1 + round + 1000 * from + 100'000 * to : 0;
  };
  for (int round = 0; round < 50; ++round) {
    Numbers outgoing, expected;
    for (int peer = 0; peer < world.size(); ++peer) {
      outgoing.push_back(number(round, world.rank(), peer));
      expected.push_back(number(round, peer, world.rank()));
    }
    EXPECT_EQ(world.transpose(outgoing), expected);
  }
}

TEST(World, AnExchangeNeedsABufferForEachRank) {
  EXPECT_THROW(World().exchange(std::vector<Numbers>{}), RunError);
}

TEST(Together, RunsTheWorkOnce) {
  int runs = 0;
  World().together([&] { ++runs; });
  EXPECT_EQ(runs, 1);
}

TEST(Together, EveryRankThrowsTheLowestFailingRanksError) {
  const World world;
  const int first = world.size() / 2;
  const auto work = [&] {
    if (world.rank() == first) throw InputError("Bad input on {}.", first);
    if (world.rank() > first) throw RunError("Something else.");
  };
  EXPECT_THAT(shared_error(world, work), testing::Pair(fmt::format("Bad input on {}.", first), 2));
}

TEST(Together, OnlyBadInputHasStatusTwo) {
  const World world;
  EXPECT_THAT(shared_error(world, [] { throw RunError("Failed."); }), testing::Pair("Failed.", 1));
  EXPECT_THAT(shared_error(world, [] { throw std::logic_error("Bug."); }), testing::Pair("Bug.", 1));
  EXPECT_THAT(shared_error(world, [] { throw SharedError("Again.", 2); }), testing::Pair("Again.", 2));
  EXPECT_THAT(shared_error(world, [] { throw std::bad_alloc(); }),
              testing::Pair(testing::HasSubstr("Out of memory"), 1));
}

TEST(Extent, CoversExactlyItsBytesWhenSplitIntoBlocks) {
  constexpr std::size_t block = 16;
  std::vector<char> source(64);
  std::iota(source.begin(), source.end(), 1);
  for (std::size_t size = 0; size < source.size(); ++size) {
    const Extent extent(size, block);
    std::vector<char> target(source.size()), expected(source.size());
    std::copy_n(source.begin(), size, expected.begin());
    MPI_Sendrecv(source.data(), extent.count(), extent.type(), 0, 0, target.data(), extent.count(),
                 extent.type(), 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    EXPECT_EQ(target, expected);
  }
}

TEST(Extent, DescribesMoreBytesThanAnIntCounts) {
  constexpr std::size_t bytes = (std::size_t{5} << 30) + 3;
  const Extent extent(bytes);
  MPI_Count size = 0;
  MPI_Type_size_x(extent.type(), &size);
  EXPECT_EQ(size * extent.count(), bytes);
}

}  // namespace
}  // namespace starling::comm
