#include "domain/rebuild/balance.hpp"

#include <gtest/gtest.h>

#include <set>
#include <utility>

#include "space/periodic.hpp"
#include "support/random.hpp"

namespace starling::engine {
namespace {

using TopLeafPairs = std::multiset<std::pair<std::size_t, std::size_t>>;

/// Of very different sizes, and some of them empty.
space::Regions random_regions(const SimulationBox& simulation_box, std::uint32_t splits,
                              test::Random& random) {
  space::Regions regions(space::box_of(simulation_box));
  while (regions.size() < 2 * splits) {
    if (const auto id = random.below(regions.size()); regions[id].is_leaf()) regions.split(id);
  }
  for (space::Regions::Id id = 0; id < regions.size(); ++id)
    regions[id].count = regions[id].is_leaf() ? random.below(5) : 1;
  return regions;
}

/// Once for each image in which they touch.
TopLeafPairs touching_by_brute_force(const SimulationBox& simulation_box, const space::Regions& regions) {
  std::vector<Vec3d> shifts{{}};
  for (int axis = 0; simulation_box.periodic && axis < simulation_box.dimension; ++axis) {
    for (Vec3d shift : std::vector(shifts)) {
      for (const double side : {-1, 1}) {
        shift[axis] = side * simulation_box.size[axis];
        shifts.push_back(shift);
      }
    }
  }
  const std::vector top_leaves = regions.occupied_leaves();
  TopLeafPairs pairs;
  for (std::size_t b = 0; b < top_leaves.size(); ++b) {
    for (std::size_t a = 0; a < b; ++a) {
      for (const Vec3d& shift : shifts) {
        if (squared_distance(regions[top_leaves[a]].box, regions[top_leaves[b]].box.shifted(shift)) == 0)
          pairs.emplace(a, b);
      }
    }
  }
  return pairs;
}

TEST(TopLeafGraph, JoinsJustTheTopLeavesThatTouch) {
  tasks::Scheduler scheduler({.threads = 2});
  test::Random random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const SimulationBox simulation_box{
        .size = {3.7, 1, 2}, .periodic = trial % 2 == 0, .dimension = 1 + trial % 3};
    const space::Regions regions = random_regions(simulation_box, 1 + random.below(trial + 1), random);
    const std::vector loads(regions.occupied_leaves().size(), Load{100, {1}});
    TopLeafPairs found;
    for (const auto& [a, b, bytes] : top_leaf_graph(scheduler, simulation_box, regions, loads).edges) {
      found.emplace(std::min(a, b), std::max(a, b));
      EXPECT_GT(bytes, 0);
    }
    EXPECT_EQ(found, touching_by_brute_force(simulation_box, regions)) << "in trial " << trial;
  }
}

}  // namespace
}  // namespace starling::engine
