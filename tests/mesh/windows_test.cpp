#include "mesh/windows.hpp"

#include <gtest/gtest.h>

namespace starling::mesh {
namespace {

TEST(Windows, OnlyNeighboursOfOneOwnerShareAPatch) {
  const Vec3<int> size{10, 10, 10};
  const std::vector<Patch> blocks{{0, {0, 0, 0}, size}, {0, {0, 0, 8}, size}, {0, {0, 8, 0}, size},
                                  {0, {0, 8, 8}, size}, {1, {8, 8, 8}, size}, {1, {50, 50, 50}, size}};
  const Windows windows(blocks, 2);

  std::vector<std::size_t> numbers(blocks.size());
  for (std::uint32_t block = 0; block < blocks.size(); ++block) numbers[block] = windows.of(block);
  EXPECT_EQ(numbers, (std::vector<std::size_t>{0, 0, 0, 0, 1, 2}));
  EXPECT_EQ(windows.patches()[0].first, (Vec3<int>{-2, -2, -2}));
  EXPECT_EQ(windows.patches()[0].size, (Vec3<int>{14, 22, 22}));
}

}  // namespace
}  // namespace starling::mesh
