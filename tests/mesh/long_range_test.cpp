#include "mesh/long_range.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <complex>
#include <numbers>
#include <random>

namespace starling::mesh {
namespace {

using std::numbers::pi;

constexpr double box_size = 7.5, newton = 43;

struct Case {
  int side = 16;
  std::vector<Mass> masses;
  double outer_cut = 0;

  [[nodiscard]] Band band() const { return {4.8 * box_size / side, outer_cut}; }
  [[nodiscard]] double total_mass() const {
    double total = 0;
    for (const Mass& particle : masses) total += particle.mass;
    return total;
  }
};

/// Half of the particles are in a clump across a corner, and some of the rest have left the box.
Case clumpy(int side, int count) {
  std::mt19937 random(5);  // NOLINT(bugprone-random-generator-seed)
  const auto uniform = [&](double low, double high) { return low + (high - low) * random() * 0x1p-32; };
  Case made{side, {}};
  for (int i = 0; i < count; ++i) {
    const double low = -0.1 * box_size, high = (2 * i < count ? 0.1 : 1.05) * box_size;
    made.masses.push_back(
        {{uniform(low, high), uniform(low, high), uniform(low, high)}, static_cast<float>(uniform(1, 3))});
  }
  return made;
}

struct Deal {
  std::size_t top_leaf_size = 25;
  int owners = 1;
  unsigned threads = 1;
  double overstatement = 1;  ///< Of the total mass.
};

/// The field at every particle, on every rank. The last top leaf is empty.
std::vector<AccelerationAndPotential> solve(const Case& given, const Deal& deal,
                                            const comm::World& world = {}) {
  const auto members = [&](std::size_t top_leaf) {
    const std::span rest =
        std::span(given.masses).subspan(std::min(top_leaf * deal.top_leaf_size, given.masses.size()));
    return rest.first(std::min(deal.top_leaf_size, rest.size()));
  };
  std::vector<TopLeaf> top_leaves(given.masses.size() / deal.top_leaf_size + 2);
  for (std::size_t top_leaf = 0; top_leaf < top_leaves.size(); ++top_leaf) {
    top_leaves[top_leaf].owner = world.size() - 1 - static_cast<int>(top_leaf) % deal.owners;
    for (const Mass& particle : members(top_leaf)) top_leaves[top_leaf].box.add(particle.position);
  }

  std::vector<AccelerationAndPotential> fields(given.masses.size());
  LongRange mesh(given.side, box_size, given.band(), newton, world);
  tasks::Graph graph;
  comm::Mailbox mailbox(world, graph);
  const std::vector<tasks::TaskId> deliveries = mesh.add_tasks(
      graph, mailbox, top_leaves, deal.overstatement * given.total_mass(),
      [&](std::uint32_t top_leaf, std::vector<Mass>& out) {
        out.assign(members(top_leaf).begin(), members(top_leaf).end());
      },
      [&](std::uint32_t top_leaf, std::span<const AccelerationAndPotential> found) {
        for (std::size_t i = 0; i < found.size(); ++i) fields[top_leaf * deal.top_leaf_size + i] = found[i];
      });
  EXPECT_EQ(std::ssize(deliveries), std::ranges::count(top_leaves, world.rank(), &TopLeaf::owner));
  tasks::Scheduler({.threads = deal.threads}).run(graph, &mailbox);

  const std::vector<AccelerationAndPotential> all = world.all_gather(fields);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    fields[i] = all[top_leaves[i / deal.top_leaf_size].owner * fields.size() + i];
  }
  return fields;
}

/// By quadrature over a ball of this radius, the mean of `of(r)`.
double over_ball(double cut, const auto& of) {
  double sum = 0, mass = 0;
  for (int i = 0; i < 100; ++i) {
    const double r = (i + 0.5) / 100, shell = r * r * (std::pow(1 - r * r, 2) + 1.0 / 32);
    sum += shell * of(r * cut);
    mass += shell;
  }
  return sum / mass;
}

/// The band as a sum of waves, with its constant.
std::vector<AccelerationAndPotential> ewald(const Case& given) {
  const auto over_band = [band = given.band()](const auto& of) {
    return over_ball(band.cut, of) - (band.outer_cut > 0 ? over_ball(band.outer_cut, of) : 0);
  };
  const double strength = 4 * pi * newton / std::pow(box_size, 3);
  const std::size_t count = given.masses.size();
  std::vector<Vec3d> accelerations(count);
  std::vector<double> potentials(
      count, strength * given.total_mass() * over_band([](double r) { return r * r / 6; }));
  std::vector<std::complex<double>> waves(count);

  const auto add_mode = [&](const Vec3d& k) {
    std::complex<double> mode;
    for (std::size_t i = 0; i < count; ++i) {
      waves[i] = std::polar(1.0, dot(k, given.masses[i].position));
      mode += double{given.masses[i].mass} * std::conj(waves[i]);
    }
    mode *= -strength * over_band([k = norm(k)](double r) { return std::sin(k * r) / (k * r); }) / dot(k, k);
    for (std::size_t i = 0; i < count; ++i) {
      potentials[i] += (mode * waves[i]).real();
      accelerations[i] += k * (mode * waves[i]).imag();
    }
  };
  const int most = given.side / 2;
  for (int x = -most; x <= most; ++x) {
    for (int y = -most; y <= most; ++y) {
      for (int z = -most; z <= most; ++z) {
        if (x != 0 || y != 0 || z != 0) add_mode(Vec3<int>{x, y, z}.as<double>() * (2 * pi / box_size));
      }
    }
  }

  std::vector<AccelerationAndPotential> fields(count);
  for (std::size_t i = 0; i < count; ++i) {
    fields[i] = {accelerations[i].as<float>(), static_cast<float>(potentials[i])};
  }
  return fields;
}

/// Root mean square errors, over the root mean square values.
struct Errors {
  double acceleration, potential;
};

Errors errors(const std::vector<AccelerationAndPotential>& found,
              const std::vector<AccelerationAndPotential>& exact) {
  Errors error{}, size{};
  for (std::size_t i = 0; i < found.size(); ++i) {
    error.acceleration += std::pow(norm(found[i].acceleration - exact[i].acceleration), 2);
    error.potential += std::pow(found[i].potential - exact[i].potential, 2);
    size.acceleration += std::pow(norm(exact[i].acceleration), 2);
    size.potential += std::pow(exact[i].potential, 2);
  }
  return {std::sqrt(error.acceleration / size.acceleration), std::sqrt(error.potential / size.potential)};
}

bool same_bits(const std::vector<AccelerationAndPotential>& a,
               const std::vector<AccelerationAndPotential>& b) {
  return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
}

TEST(LongRange, MatchesTheEwaldSum) {
  for (const int side : {16, 22}) {
    const Case given = clumpy(side, 200);
    const Errors error = errors(solve(given, {.owners = comm::World().size()}), ewald(given));
    EXPECT_LT(error.acceleration, 0.03) << side;
    EXPECT_LT(error.potential, 0.02) << side;
  }
}

TEST(LongRange, ABandEndsAtItsOuterCutAndMayHoldLessMassThanItWasTold) {
  Case given = clumpy(22, 200);
  given.outer_cut = 2 * given.band().cut;
  const Errors error =
      errors(solve(given, {.owners = comm::World().size(), .overstatement = 3}), ewald(given));
  EXPECT_LT(error.acceleration, 0.03);
  EXPECT_LT(error.potential, 0.02);
}

TEST(LongRange, ConservesMomentum) {
  const Case given = clumpy(16, 200);
  const std::vector<AccelerationAndPotential> fields = solve(given, {.owners = comm::World().size()});
  Vec3d net;
  double gross = 0;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const Vec3d force = (fields[i].acceleration * given.masses[i].mass).as<double>();
    net += force;
    gross += norm(force);
  }
  EXPECT_LT(norm(net), 1e-6 * gross);
}

TEST(LongRange, DoesNotDependOnTopLeavesOwnersOrThreads) {
  const int ranks = comm::World().size();
  const Case given = clumpy(32, 300);
  const std::vector<AccelerationAndPotential> expected = solve(given, {.top_leaf_size = 300});
  EXPECT_TRUE(same_bits(solve(given, {.top_leaf_size = 1, .owners = ranks}), expected));
  EXPECT_TRUE(
      same_bits(solve(given, {.top_leaf_size = 40, .owners = (ranks + 1) / 2, .threads = 3}), expected));
}

// 150 top leaves span the box, with a patch of 1 MB each.
TEST(LongRange, PatchesThatAreReleasedEarlyGiveTheSameField) {
  const Case given = clumpy(48, 6000);
  EXPECT_TRUE(same_bits(solve(given, {.top_leaf_size = 20, .owners = comm::World().size(), .threads = 2}),
                        solve(given, {.top_leaf_size = 6000})));
}

// One rank's transform takes 30 MB, and is handed back by all threads. Shared among ranks, it is kept.
TEST(LongRange, ATransformThatIsReleasedGivesTheSameField) {
  const Case given = clumpy(208, 100);
  EXPECT_TRUE(same_bits(solve(given, {.top_leaf_size = 100, .threads = 3}, comm::World::alone()),
                        solve(given, {.top_leaf_size = 1, .owners = comm::World().size()})));
}

TEST(LongRange, PlacesThatAreNotKeptGiveTheSameField) {
  const Case few = clumpy(16, 200);
  Case many{few.side, {}};
  while (many.masses.size() < 200'000)
    many.masses.insert(many.masses.end(), few.masses.begin(), few.masses.end());
  const std::vector<AccelerationAndPotential> fields =
      solve(many, {.top_leaf_size = 5000}, comm::World::alone());
  const std::vector<AccelerationAndPotential> first(fields.begin(), fields.begin() + std::ssize(few.masses));
  std::vector<AccelerationAndPotential> expected;
  while (expected.size() < fields.size()) expected.insert(expected.end(), first.begin(), first.end());
  EXPECT_GT(norm(first[0].acceleration), 0);
  EXPECT_TRUE(same_bits(fields, expected));
}

// With 5 ranks, two teams share the planes of the smallest mesh, and one rank is left over.
TEST(LongRange, DoesNotDependOnTheNumberOfRanks) {
  for (const int side : {4, 18}) {
    const Case given = clumpy(side, 100);
    EXPECT_TRUE(
        same_bits(solve(given, {.owners = comm::World().size()}), solve(given, {}, comm::World::alone())))
        << side;
  }
}

TEST(LongRange, RefusesAParticleOutsideItsTopLeaf) {
  const comm::World alone = comm::World::alone();
  LongRange mesh(8, box_size, {4}, newton, alone);
  tasks::Graph graph;
  comm::Mailbox mailbox(alone, graph);
  mesh.add_tasks(
      graph, mailbox, {{0, {{0, 0, 0}, {1, 1, 1}}}}, 1,
      [](std::uint32_t, std::vector<Mass>& out) { out.push_back({{0, 5, 0}, 1}); },
      [](std::uint32_t, std::span<const AccelerationAndPotential>) {});
  EXPECT_THROW(tasks::Scheduler().run(graph, &mailbox), RunError);
}

}  // namespace
}  // namespace starling::mesh
