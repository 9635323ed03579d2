#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "space/kd_order.hpp"
#include "space/regions.hpp"
#include "support/random.hpp"

namespace starling::space {
namespace {

/// Many of them share a coordinate, or all three.
std::vector<NamedPoint> points_with_ties(std::uint32_t count) {
  test::Random random(count);
  std::vector<NamedPoint> points;
  points.reserve(count);
  for (std::uint64_t i = 0; i < count; ++i) {
    points.push_back({{random.below(9) / 4.0, random.below(5) / 3.0, random.below(3) / 2.0}, i << 33U});
  }
  return points;
}

std::vector<NamedPoint> sorted(const std::vector<NamedPoint>& points) {
  std::vector<NamedPoint> result;
  for (const std::uint32_t i : kd_order(points)) result.push_back(points.at(i));
  return result;
}

void expect_split_across_longest_side(const std::vector<NamedPoint>& points, Range range) {
  if (range.size() <= chunk_size) return;
  Box lower, upper;
  for (std::uint32_t i = range.begin; i < range.end; ++i)
    (i < range.middle() ? lower : upper).add(points[i].position);
  Box whole = lower;
  whole.add(upper);
  EXPECT_LE(lower.high[whole.longest_axis()], upper.low[whole.longest_axis()]);
  EXPECT_EQ(range.middle() % chunk_size, 0);
  expect_split_across_longest_side(points, range.lower());
  expect_split_across_longest_side(points, range.upper());
}

TEST(KdOrder, IsAPermutationThatSplitsEachNodeAcrossItsLongestSide) {
  for (const std::uint32_t count : {0, 1, 16, 17, 32, 33, 100, 768, 1001}) {
    const std::vector<NamedPoint> points = sorted(points_with_ties(count));
    EXPECT_TRUE(
        std::ranges::is_permutation(points, points_with_ties(count), {}, &NamedPoint::id, &NamedPoint::id));
    expect_split_across_longest_side(points, {0, count});
  }
}

TEST(KdOrder, DoesNotDependOnTheInputOrder) {
  test::Random random(1);
  for (const std::uint32_t count : {5, 17, 100, 768}) {
    std::vector<NamedPoint> points = points_with_ties(count);
    const std::vector<NamedPoint> expected = sorted(points);
    for (NamedPoint& point : points) std::swap(point, points[random.below(count)]);
    EXPECT_TRUE(std::ranges::equal(sorted(points), expected, {}, &NamedPoint::id, &NamedPoint::id)) << count;
  }
}

constexpr std::uint64_t capacity = 20;
const Box root{{0, 0, 0}, {3, 1, 2}};

std::vector<Vec3d> clump(const Vec3d& centre, std::size_t count) {
  test::Random random(count);
  std::vector<Vec3d> points(count);
  for (Vec3d& point : points) point = centre + random.in_ball(0.4 * std::pow(random.real(), 3));
  return points;
}

/// Brings the regions up to date as a rebuild does.
Regions fitted(Regions regions, const std::vector<Vec3d>& points) {
  for (Regions::Id id = 0; id < regions.size(); ++id) regions[id].count = 0;
  for (const Vec3d& point : points) ++regions[regions.leaf_holding(point)].count;
  const auto needs_split = [](const Regions::Node& node) {
    return node.count > capacity && node.can_split();
  };
  regions.prune(needs_split);
  for (Regions::Id id = 0; id < regions.size(); ++id) {
    if (!regions[id].is_leaf() || !needs_split(regions[id])) continue;
    regions.split(id);
    for (const Vec3d& point : points) {
      if (regions[id].box.contains(point)) ++regions[regions.half_holding(id, point)].count;
    }
  }
  return regions;
}

TEST(Regions, EachPointLiesInItsLeafEvenOnAFace) {
  std::vector<Vec3d> points = clump({1.5, 0.5, 1}, 500);
  points.insert(points.end(), {{1.5, 0.5, 1}, {0, 0, 0}, {0.75, 0.25, 0.5}});
  const Regions regions = fitted(Regions(root), points);
  for (const Vec3d& point : points) EXPECT_TRUE(regions[regions.leaf_holding(point)].box.contains(point));
  std::uint64_t total = 0;
  for (const Regions::Id id : regions.occupied_leaves()) {
    EXPECT_LE(regions[id].count, capacity);
    total += regions[id].count;
  }
  EXPECT_EQ(total, points.size());
}

// Wrapping a coordinate just below zero rounds it to the side of the box.
TEST(Regions, APointOnTheFarFaceJoinsTheLeafThatItTouches) {
  const Regions regions = fitted(Regions(root), clump({1.5, 0.5, 1}, 500));
  for (int axis = 0; axis < 3; ++axis) {
    Vec3d point{0.1, 0.1, 0.1};
    point[axis] = root.high[axis];
    EXPECT_EQ(squared_distance(regions[regions.leaf_holding(point)].box, {point, point}), 0);
  }
}

TEST(Regions, TheirShapeDoesNotDependOnWhereThePointsWereBefore) {
  const std::vector<Vec3d> points = clump({0.6, 0.5, 0.5}, 400);
  const Regions fresh = fitted(Regions(root), points);
  const Regions reused = fitted(fitted(Regions(root), clump({0.7, 0.45, 0.6}, 900)), points);
  EXPECT_EQ(reused.size(), fresh.size());
  EXPECT_TRUE(std::ranges::equal(fresh.occupied_leaves(), reused.occupied_leaves(), [&](auto a, auto b) {
    return fresh[a].box.low == reused[b].box.low && fresh[a].box.high == reused[b].box.high;
  }));
}

TEST(Regions, SplittingEndsOnPointsThatCoincide) {
  const Regions regions = fitted(Regions(root), std::vector<Vec3d>(1000, {1.1, 0.3, 0.7}));
  ASSERT_EQ(regions.occupied_leaves().size(), 1);
  EXPECT_EQ(regions[regions.occupied_leaves()[0]].count, 1000);
  EXPECT_EQ(regions.top().nodes(), 1);
}

TEST(CellTree, TopLeavesAreFoundInOrderAndAllAboveOneLeadToTheRoot) {
  const CellTree tree = fitted(Regions(root), clump({1, 0.5, 1}, 500)).top();
  std::vector<TopLeafId> all(tree.top_leaves());
  std::iota(all.begin(), all.end(), 0);
  EXPECT_EQ(tree.find_top_leaves([](CellTree::NodeId) { return true; }), all);

  for (CellTree::NodeId node = 7; node != tree.root(); node = tree.parent(node))
    ASSERT_EQ(std::ranges::count(tree.children(tree.parent(node)), node), 1);
}

TEST(CellTree, AGraftIsWalkedInTheOrderOfItsShapeAndAClosedTopLeafRefusesDescent) {
  CellTree tree(2);
  tree.join(0, 1);
  const Shape shape{1, 1, 0, 1, 0, 0, 0};
  const std::vector<CellTree::NodeId> nodes = tree.graft(1, shape, tree.make_room(4));
  std::vector<CellTree::NodeId> met;
  tree.walk(1, [&](CellTree::NodeId node) {
    EXPECT_EQ(tree.is_cell(node), shape.at(met.size()) == 0);
    met.push_back(node);
    return true;
  });
  EXPECT_EQ(met, nodes);

  std::vector<CellTree::NodeId> above;
  for (CellTree::NodeId node = nodes[4]; !tree.is_top_leaf(node);) above.push_back(node = tree.parent(node));
  EXPECT_EQ(above, (std::vector{nodes[3], nodes[1], nodes[0]}));
  EXPECT_THROW(std::ignore = tree.children(0), std::exception);
}

TEST(MovingBox, MergedBoxesOfDifferentAgesBoundTheirPointsFromThenOn) {
  const Vec3d first{1, 2, 3}, first_velocity{-1, 2, 0}, second{0, 5, -1}, second_velocity{3, -4, 1};
  MovingBox box = MovingBox::measured({first, first}, {first_velocity, first_velocity}, 1);
  box.add(MovingBox::measured({second, second}, {second_velocity, second_velocity}, 2));
  for (const double time : {2.0, 3.0, 50.0}) {
    EXPECT_TRUE(box.at(time).widened(1e-9).contains(first + (time - 1) * first_velocity));
    EXPECT_TRUE(box.at(time).widened(1e-9).contains(second + (time - 2) * second_velocity));
  }
}

}  // namespace
}  // namespace starling::space
