#include "space/search.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "space/periodic.hpp"
#include "support/random.hpp"
#include "support/targets.hpp"

namespace starling::space {
namespace {

/// A source and an index within it.
using Found = std::set<std::pair<std::uint32_t, std::uint32_t>>;

Points make_cell(test::Random& random, std::uint32_t count, const Box& box, double least, double most) {
  std::vector<NamedPoint> named;
  named.reserve(count);
  for (std::uint32_t i = 0; i < count; ++i) named.push_back({box.low + random.in_box(box.sides()), i});
  const std::vector<std::uint32_t> order = kd_order(named);
  Points points;
  points.resize(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    points.position.set(i, named[order[i]].position);
    points.reach[i] = static_cast<float>(least * std::pow(most / least, std::pow(random.real(), 4)));
  }
  points.measure();
  return points;
}

std::vector<Target> targets_from(const Points& points, std::uint32_t count) {
  std::vector<Target> targets;
  targets.reserve(count);
  for (std::uint32_t i = 0; i < count; ++i) targets.push_back({points.position[i], points.reach[i]});
  return targets;
}

Found decode(const Tile& tile, const Lists& lists, std::size_t target) {
  const std::span rows = lists.rows(target / lists.lanes);
  std::vector<std::uint32_t> list;
  for (std::size_t k = target % lists.lanes; k < rows.size(); k += lists.lanes)
    list.push_back(rows[k] / Lists::unit);
  EXPECT_TRUE(std::ranges::is_sorted(list));
  Found found;
  for (const std::uint32_t place : list) {
    if (place == tile.size()) continue;
    const auto segment = std::ranges::upper_bound(tile.segments, place, {}, &Tile::Segment::end);
    EXPECT_TRUE(found.emplace(segment->source, tile.index.at(place)).second);
  }
  return found;
}

Found brute_force(std::span<const Source> sources, const Target& target, double slack) {
  Found found;
  for (std::uint32_t s = 0; s < sources.size(); ++s) {
    for (std::uint32_t i = 0; i < sources[s].points->count; ++i) {
      const double distance = norm(sources[s].points->position[i] + sources[s].shift - target.position);
      if (distance < slack * std::max(target.reach, sources[s].reach[i])) found.emplace(s, i);
    }
  }
  return found;
}

/// Pairs within rounding of their reach may go either way.
void expect_brute_force_lists(std::span<const Source> sources, std::span<const Target> targets) {
  SearchScratch scratch;
  Tile tile;
  Lists lists;
  test::on_each_target([&] {
    find_neighbours(sources, targets, scratch, tile, lists);
    ASSERT_EQ(lists.starts.size(), (targets.size() + lists.lanes - 1) / lists.lanes + 1);
    Lists restored;
    make_lists(narrow(scratch.matches), restored);
    Found all;
    for (std::size_t k = 0; k < targets.size(); ++k) {
      const Found found = decode(tile, lists, k);
      all.insert(found.begin(), found.end());
      ASSERT_EQ(decode(tile, restored, k), found);
      ASSERT_TRUE(std::ranges::includes(found, brute_force(sources, targets[k], 1 - 1e-5))) << "sink " << k;
      ASSERT_TRUE(std::ranges::includes(brute_force(sources, targets[k], 1 + 1e-5), found)) << "sink " << k;
    }
    EXPECT_EQ(all.size(), tile.size());
  });
}

TEST(Search, FindsPairsByTheLargerReachInCellsOfAnySize) {
  test::Random random(1);
  for (const std::uint32_t count : {1, 2, 15, 16, 17, 33, 500}) {
    const Points own = make_cell(random, count, {{0, 0, 0}, {1, 1, 1}}, 0.1, 0.3);
    const Points beside = make_cell(random, 301, {{1, 0, 0}, {2, 1, 1}}, 0.02, 1.5);
    const Points empty;
    const std::vector<Source> sources{
        {&beside, {}, beside.reach.data()}, {&empty, {}, nullptr}, {&own, {}, own.reach.data()}};
    expect_brute_force_lists(sources, targets_from(own, std::min(count, 150U)));
  }
}

TEST(Search, KeepsItsPrecisionFarFromTheOrigin) {
  test::Random random(2);
  const Points own = make_cell(random, 400, {Vec3d::all(1e8), Vec3d::all(1e8 + 1)}, 0.2, 0.3);
  expect_brute_force_lists(std::vector<Source>{{&own, {}, own.reach.data()}}, targets_from(own, 100));
}

TEST(Search, HonoursReachesThatGrewAfterMeasuring) {
  test::Random random(3);
  const Points own = make_cell(random, 100, {{0, 0, 0}, {1, 1, 1}}, 0.1, 0.1);
  const Points beside = make_cell(random, 200, {{1.2, 0, 0}, {2, 1, 1}}, 0.1, 0.1);
  simd::Buffer<float> grown = beside.reach;
  for (float& reach : grown) reach *= random.single(1, 8);
  expect_brute_force_lists(std::vector<Source>{{&beside, {}, grown.data(), 8}}, targets_from(own, 100));
}

TEST(Search, SeesEveryImageInABoxThinnerThanAKernel) {
  const SimulationBox simulation_box{.size = {1, 0.3, 0.07}, .periodic = true};
  constexpr double reach = 0.25;
  test::Random random(4);
  const Points own = make_cell(random, 60, {{}, simulation_box.size}, 0.1, reach);
  std::vector<Source> images, all;
  for_each_image(simulation_box, own.whole.box, own.whole.box.widened(reach),
                 [&](const Vec3d& shift) { images.push_back({&own, shift, own.reach.data()}); });
  for (int i = -2; i <= 2; ++i) {
    for (int j = -2; j <= 2; ++j) {
      for (int k = -6; k <= 6; ++k) all.push_back({&own, {i * 1.0, j * 0.3, k * 0.07}, own.reach.data()});
    }
  }
  const std::vector<Target> targets = targets_from(own, 60);
  for (const Target& target : targets)
    ASSERT_EQ(brute_force(images, target, 1).size(), brute_force(all, target, 1).size());
  expect_brute_force_lists(images, targets);
}

}  // namespace
}  // namespace starling::space
