#include "mesh/windows.hpp"

#include <gtest/gtest.h>

namespace starling::mesh {
namespace {

TEST(Windows, OnlyNeighboursOfOneOwnerShareAPatch) {
  const Vec3<int> size{10, 10, 10};
  const std::vector<Patch> top_leaves{{0, {0, 0, 0}, size}, {0, {0, 0, 8}, size}, {0, {0, 8, 0}, size},
                                      {0, {0, 8, 8}, size}, {1, {8, 8, 8}, size}, {1, {50, 50, 50}, size}};
  const Windows windows(top_leaves, 2);

  std::vector<std::size_t> numbers(top_leaves.size());
  for (std::uint32_t top_leaf = 0; top_leaf < top_leaves.size(); ++top_leaf)
    numbers[top_leaf] = windows.of(top_leaf);
  EXPECT_EQ(numbers, (std::vector<std::size_t>{0, 0, 0, 0, 1, 2}));
  EXPECT_EQ(windows.patches()[0].first, (Vec3<int>{-2, -2, -2}));
  EXPECT_EQ(windows.patches()[0].size, (Vec3<int>{14, 22, 22}));
}

}  // namespace
}  // namespace starling::mesh
