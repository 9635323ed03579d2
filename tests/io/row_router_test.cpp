#include "io/files/row_router.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace starling::io {
namespace {

using Value = std::array<std::uint32_t, 3>;

Value value_of(std::uint64_t row) {
  const auto low = static_cast<std::uint32_t>(row);
  return {low, ~low, 7 * low};
}

struct Share {
  std::vector<hdf5::Rows> runs;
  std::vector<Value> values;
};

/// Deals the rows to random ranks, in runs of up to `longest`.
Share deal(const comm::World& world, std::uint64_t total, std::uint64_t longest) {
  std::mt19937_64 random(longest);
  Share share;
  for (std::uint64_t first = 0, count = 0; first < total; first += count) {
    count = std::min(1 + random() % longest, total - first);
    if (static_cast<int>(random() % world.size()) != world.rank()) continue;
    share.runs.push_back({first, count});
    for (std::uint64_t row = first; row < first + count; ++row) share.values.push_back(value_of(row));
  }
  return share;
}

TEST(RowRouter, EachRankGetsItsStretchInOrderAndInTheSameNumberOfRounds) {
  const comm::World world;
  // The first rank writes two rounds and a bit. Of the others, every second has nothing.
  std::vector<std::uint64_t> cuts{0, 2 * rows_in_a_round + 5};
  for (int rank = 1; rank < world.size(); ++rank)
    cuts.push_back(cuts.back() + (rank % 2 == 0 ? rows_in_a_round : 0));

  for (const std::uint64_t longest : {std::uint64_t{300}, 3 * rows_in_a_round}) {
    const Share share = deal(world, cuts.back(), longest);
    RowRouter router(share.runs, cuts, world);
    for (int dataset = 0; dataset < 2; ++dataset) {
      std::uint64_t next = cuts[world.rank()], rounds = 0, wrong = 0;
      router.route(std::as_bytes(std::span(share.values)), sizeof(Value),
                   [&](hdf5::Rows rows, const void* values) {
                     EXPECT_EQ(rows.first, next);
                     for (const Value& value : std::span(static_cast<const Value*>(values), rows.count))
                       wrong += value == value_of(next++) ? 0 : 1;
                     ++rounds;
                   });
      EXPECT_EQ(wrong, 0);
      EXPECT_EQ(next, cuts[world.rank() + 1]);
      EXPECT_EQ(rounds, 3);
    }
  }
}

}  // namespace
}  // namespace starling::io
