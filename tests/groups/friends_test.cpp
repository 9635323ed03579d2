#include "analysis/groups/friends.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <random>

namespace starling::groups {
namespace {

using Bodies = std::vector<io::BodyOutput>;
using Owner = std::function<int(const io::BodyOutput&)>;

constexpr SimulationBox periodic{{1, 1.5, 2}, true}, open{{1, 1.5, 2}, false};

/// Dark matter links, gas and stars attach, and the background is left out.
Settings settings_for(double length, std::uint64_t min_size) {
  return {.length = length, .linking = 0b10, .attaching = 0b10001, .min_size = min_size};
}

/// Clumps, one of them on the corner of the box, in a thin field. IDs do not follow the order.
Bodies clumps(unsigned seed, std::size_t count) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> unit;
  std::normal_distribution<double> normal;
  const auto anywhere = [&] { return Vec3d{unit(random), 1.5 * unit(random), 2 * unit(random)}; };
  std::vector<Vec3d> centres(20);
  std::generate(centres.begin() + 1, centres.end(), anywhere);

  Bodies bodies(count);
  for (std::size_t i = 0; i < count; ++i) {
    const Vec3d scatter = Vec3d{normal(random), normal(random), normal(random)} * (0.06 * unit(random));
    bodies[i].position =
        i % 3 == 0 ? anywhere() : centres[random() % (1 + random() % centres.size())] + scatter;
    bodies[i].id = i * 7919 % 1000003;
    bodies[i].mass = static_cast<float>(0.5 + unit(random));
    bodies[i].type = std::array<std::uint8_t, 10>{0, 2, 4, 1, 1, 1, 1, 1, 1, 1}[random() % 10];
  }
  return bodies;
}

void add_dark(Bodies& bodies, const Vec3d& position) {
  io::BodyOutput& body = bodies.emplace_back();
  body.position = position;
  body.id = bodies.size();
  body.mass = 1;
  body.type = 1;
}

int in_slabs(const io::BodyOutput& body) { return static_cast<int>(std::abs(body.position.z) * 4); }
int scattered(const io::BodyOutput& body) { return static_cast<int>(body.id % 11); }
int on_last_rank(const io::BodyOutput& /*body*/) { return comm::World().size() - 1; }

io::SnapshotView snapshot_view_of(const Bodies& bodies, const Owner& owner) {
  const comm::World world;
  std::map<std::uint32_t, io::CellOutput> cells;
  for (std::uint32_t i = 0; i < bodies.size(); ++i) {
    if (owner(bodies[i]) % world.size() != world.rank()) continue;
    if (bodies[i].type == 0) {
      cells[i / 300].gas.push_back({bodies[i]});
    } else {
      cells[i / 300].collisionless.push_back(bodies[i]);
    }
  }
  io::SnapshotView view;
  for (const auto& [number, cell] : cells) view.cells.push_back(number);
  view.fill = [cells](std::uint32_t number, io::CellOutput& out) { out = cells.at(number); };
  return view;
}

/// Of all ranks together.
struct Result {
  std::map<std::uint64_t, std::int64_t> group_of;
  std::vector<Group> groups;
};

Result find(const Bodies& bodies, const Settings& settings, const SimulationBox& simulation_box,
            const Owner& owner, unsigned threads = 2) {
  const comm::World world;
  tasks::Scheduler scheduler({.threads = threads});
  const Found found =
      find_groups(snapshot_view_of(bodies, owner), settings, simulation_box, world, scheduler);
  EXPECT_TRUE(found.view.has_groups);

  Bodies mine;
  io::CellOutput cell;
  for (const std::uint32_t number : found.view.cells) {
    found.view.fill(number, cell);
    mine.insert(mine.end(), cell.gas.begin(), cell.gas.end());
    mine.insert(mine.end(), cell.collisionless.begin(), cell.collisionless.end());
  }
  Result result{{}, world.all_gather(found.catalogue.groups)};
  EXPECT_EQ(found.catalogue.total, result.groups.size());
  for (const io::BodyOutput& body : world.all_gather(mine)) result.group_of[body.id] = body.group;
  return result;
}

Vec3d separation(const Vec3d& from, const Vec3d& to, const SimulationBox& simulation_box) {
  Vec3d d = to - from;
  for (int axis = 0; simulation_box.periodic && axis < 3; ++axis) {
    d[axis] -= simulation_box.size[axis] * std::round(d[axis] / simulation_box.size[axis]);
  }
  return d;
}

/// The members of each group, in the order of the groups, from the distances of all pairs.
std::vector<Bodies> brute_force(const Bodies& bodies, const Settings& settings,
                                const SimulationBox& simulation_box) {
  const auto distance = [&](const auto& a, const auto& b) {
    return norm(separation(a.position, b.position, simulation_box));
  };
  Bodies left;
  std::ranges::copy_if(bodies, std::back_inserter(left),
                       [&](const auto& b) { return settings.linking[b.type]; });
  std::ranges::sort(left, std::greater{}, &io::BodyOutput::id);

  std::vector<Bodies> groups;
  while (!left.empty()) {
    Bodies& group = groups.emplace_back(1, left.back());
    left.pop_back();
    for (std::size_t i = 0; i < group.size(); ++i) {
      std::erase_if(left, [&](const io::BodyOutput& other) {
        const bool linked = distance(group[i], other) < settings.length;
        if (linked) group.push_back(other);
        return linked;
      });
    }
  }
  std::ranges::stable_sort(groups, std::greater{}, [](const Bodies& group) { return group.size(); });

  std::vector<Bodies> full = groups;
  for (const io::BodyOutput& body : bodies) {
    if (!settings.attaching[body.type]) continue;
    double least = settings.length;
    Bodies* nearest = nullptr;
    for (std::size_t g = 0; g < groups.size(); ++g) {
      for (const io::BodyOutput& host : groups[g]) {
        if (distance(body, host) >= least) continue;
        least = distance(body, host);
        nearest = &full[g];
      }
    }
    if (nearest != nullptr) nearest->push_back(body);
  }
  full.resize(std::ranges::count_if(groups, [&](const Bodies& g) { return g.size() >= settings.min_size; }));
  return full;
}

void expect_properties(const Group& group, const Bodies& members, const SimulationBox& simulation_box) {
  double mass = 0, radius = 0;
  Vec3d moment;
  for (const io::BodyOutput& member : members) {
    const Vec3d offset = separation(group.centre, member.position, simulation_box);
    mass += member.mass;
    moment += offset * member.mass;
    radius = std::max(radius, norm(offset));
  }
  EXPECT_EQ(group.size, std::ssize(members));
  EXPECT_DOUBLE_EQ(group.mass, mass);
  EXPECT_NEAR(group.radius, radius, 1e-12);
  if (radius < 0.25) {
    EXPECT_LT(norm(moment), 1e-12 * mass);
  }
}

void expect_brute_force(const Bodies& bodies, const Settings& settings, const SimulationBox& simulation_box) {
  const std::vector<Bodies> expected = brute_force(bodies, settings, simulation_box);
  ASSERT_FALSE(expected.empty());
  std::map<std::uint64_t, std::int64_t> group_of;
  for (const io::BodyOutput& body : bodies) group_of[body.id] = settings.no_group;

  const Result alone = find(bodies, settings, simulation_box, on_last_rank, 1);
  ASSERT_EQ(alone.groups.size(), expected.size());
  for (std::int64_t row = 0; row < std::ssize(expected); ++row) {
    EXPECT_EQ(alone.groups[row].id, settings.first_id + row);
    expect_properties(alone.groups[row], expected[row], simulation_box);
    for (const io::BodyOutput& member : expected[row]) group_of[member.id] = settings.first_id + row;
  }
  EXPECT_EQ(alone.group_of, group_of);

  for (const auto owner : {in_slabs, scattered}) {
    const Result shared = find(bodies, settings, simulation_box, owner, 3);
    EXPECT_EQ(shared.group_of, group_of);
    EXPECT_EQ(shared.groups, alone.groups);
  }
}

TEST(Friends, EqualBruteForceInAPeriodicBox) {
  expect_brute_force(clumps(1, 4000), settings_for(0.025, 5), periodic);
}

TEST(Friends, EqualBruteForceInAnOpenBox) {
  expect_brute_force(clumps(2, 2000), settings_for(0.03, 5), open);
}

TEST(Friends, EqualBruteForceAtAnyLength) {
  for (const double length : {0.004, 0.15, 0.7, 5.0}) {
    Settings settings = settings_for(length, 1);
    settings.first_id = 100;
    settings.no_group = -1;
    expect_brute_force(clumps(3, 700), settings, periodic);
  }
}

TEST(Friends, AChainThatWindsThroughAllRanksIsOneGroup) {
  Bodies bodies;
  for (int i = 0; i < 1000; ++i) add_dark(bodies, {0.5, 0.1 + 0.001 * i, 1 + 0.9 * std::sin(0.02 * i)});
  const Result result = find(bodies, settings_for(0.02, 2), open, in_slabs);
  ASSERT_EQ(result.groups.size(), 1);
  EXPECT_EQ(result.groups[0].size, 1000);
}

TEST(Friends, ParticlesAtExactlyTheLengthAreNotLinked) {
  Bodies bodies;
  for (int i = 0; i < 64; ++i) add_dark(bodies, {0, 0, i / 32.0});
  EXPECT_TRUE(find(bodies, settings_for(1 / 32.0, 2), periodic, scattered).groups.empty());
  EXPECT_EQ(find(bodies, settings_for(1.000001 / 32, 64), periodic, scattered).groups.size(), 1);
}

/// Testing the pairs one by one would take 10^10 distances.
TEST(Friends, DenseHaloesThatNearlyTouchStayApart) {
  std::mt19937 random(4);  // NOLINT(bugprone-random-generator-seed)
  std::uniform_real_distribution<double> side(0, 0.1);
  Bodies bodies;
  for (int i = 0; i < 150000; ++i) {
    const Vec3d inside = i % 10 == 0 ? Vec3d{} : Vec3d{side(random), side(random), side(random)};
    add_dark(bodies, inside + Vec3d{0.3, 0.3, i % 3 == 0 ? 0.2 : 0.3501});
  }
  const Result result = find(bodies, settings_for(0.05, 2), periodic, in_slabs);
  ASSERT_EQ(result.groups.size(), 2);
  EXPECT_EQ(result.groups[0].size, 100000);
  EXPECT_EQ(result.groups[1].size, 50000);
}

TEST(Friends, AFilamentLongerThanHalfTheBoxHasItsCentreHalfWayAlong) {
  for (const double start : {0.1, 0.25, 0.4, 0.7, 0.95}) {
    Bodies bodies;
    for (int i = 0; i <= 70; ++i) add_dark(bodies, {start + 0.01 * i, 0.3, 0.3});
    const std::vector<Group> groups = find(bodies, settings_for(0.015, 2), periodic, scattered).groups;
    ASSERT_EQ(groups.size(), 1);
    EXPECT_NEAR(groups[0].centre.x, std::fmod(start + 0.35, 1), 1e-12);
    EXPECT_NEAR(groups[0].radius, 0.35, 1e-12);
  }
}

TEST(Friends, NoParticlesMakeNoGroups) {
  EXPECT_TRUE(find({}, settings_for(0.1, 1), periodic, scattered).groups.empty());
}

}  // namespace
}  // namespace starling::groups
