#include "support/direct_sum.hpp"
#include "support/gravity_solver.hpp"
#include "support/random.hpp"
#include "support/targets.hpp"

namespace starling::test {
namespace {

constexpr GravitySettings adaptive{.newton = 3, .tolerance = 1e-3F, .dark_softening = 0.002F};
constexpr GravitySettings by_angle{.geometric = true, .theta = 0.7F, .dark_softening = 0.01F};

/// Halves space until no cell holds more than 300.
void add_cells(std::vector<Body> bodies, std::vector<Particles>& cells) {
  if (bodies.size() <= 300) {
    cells.emplace_back().collisionless().assign(bodies.begin(), bodies.end());
    return;
  }
  space::Box box;
  for (const Body& body : bodies) box.add(body.position);
  const int axis = box.longest_axis();
  const auto upper = std::ranges::partition(
      bodies, [&](const Body& body) { return body.position[axis] < box.centre()[axis]; });
  add_cells({bodies.begin(), upper.begin()}, cells);
  add_cells({upper.begin(), upper.end()}, cells);
}

/// Two cuspy haloes of unequal masses.
std::vector<Particles> haloes(double length = 1, const Vec3d& centre = {}) {
  Random random(1);
  std::vector<Body> bodies(4000);
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    const Vec3d place = i % 4 == 0 ? Vec3d{2, 1, 0.5} + random.in_ball(0.3) : random.on_sphere(random.real());
    bodies[i].id = i;
    bodies[i].position = centre + length * place;
    bodies[i].mass = random.single(1e-4, 1e-3);
  }
  std::vector<Particles> cells;
  add_cells(bodies, cells);
  return cells;
}

/// Gives the particles the accelerations that errors are set against, and returns the exact field.
std::vector<ExactField> prime(const GravitySettings& settings, std::vector<Particles>& cells,
                              double time = 0) {
  std::vector<ExactField> exact = direct_sum(settings, cells, time);
  auto next = exact.begin();
  for (Particles& cell : cells) {
    for (Body& body : cell.collisionless()) {
      if (body.bin == 0) body.gravity = (next++)->acceleration.as<float>();
    }
  }
  return exact;
}

void expect_usual_accuracy(const GravitySettings& settings, std::vector<Particles> cells, double time = 0) {
  const std::vector<ExactField> exact = prime(settings, cells, time);
  on_each_target([&] {
    const GravitySolver::Solution solution = GravitySolver(settings, cells).solve(time);
    const FieldErrors errors = errors_of(solution.field, exact);
    EXPECT_LT(errors.median, 1e-3);
    EXPECT_LT(errors.p99, 5e-3);
    EXPECT_LT(errors.worst, 2e-2);
    EXPECT_LT(errors.worst_potential, 1e-3);
    EXPECT_LT(solution.direct_pairs, exact.size() * solution.field.size() / 2);
    EXPECT_GT(solution.sealed_nodes, 0);
  });
}

TEST(Fmm, ANodeKeepsItsCentreBeyondSinglePrecision) {
  // Not a constant: the vectoriser of GCC 12 drops a rounding from double to float and back.
  const Vec3d centre = Random(1).in_box(Vec3d::all(1e6));
  fmm::Node node;
  node.set_centre(centre);
  EXPECT_LT(norm(node.centre() - centre), 1e-7);
}

TEST(Fmm, MatchesTheDirectSumWithMostPairsInTheFarField) { expect_usual_accuracy(adaptive, haloes()); }

TEST(Fmm, IsAsAccurateInOtherUnitsAndFarFromTheOrigin) {
  for (const float length : {1e-6F, 1e8F}) {
    GravitySettings settings = adaptive;
    settings.dark_softening *= length;
    expect_usual_accuracy(settings, haloes(length, Vec3d::all(1e6 * length)));
  }
}

TEST(Fmm, IsAsAccurateWithAnySoftening) {
  for (const float softening : {1e-7F, 0.03F}) {
    GravitySettings settings = adaptive;
    settings.dark_softening = softening;
    expect_usual_accuracy(settings, haloes());
  }
}

TEST(Fmm, IsAsAccurateWithOneParticleFarHeavierThanTheRest) {
  std::vector<Particles> cells = haloes();
  cells[3].collisionless()[0].mass = 100;
  expect_usual_accuracy(adaptive, cells);
}

TEST(Fmm, FollowsSourcesThatHaveDriftedSinceTheyWereBuilt) {
  std::vector<Particles> cells = haloes();
  Random random(2);
  for (std::size_t c = 0; c < cells.size(); ++c) {
    const Vec3f flow = random.on_sphere(1).as<float>();
    for (Body& body : cells[c].collisionless()) {
      body.velocity = flow;
      body.bin = c % 4 == 0 && body.id % 3 == 0 ? 0 : 1;
    }
  }
  expect_usual_accuracy(adaptive, cells, 0.1);
}

TEST(Fmm, OpensTheNodesThatAreTooWideToGetMoments) {
  std::vector<Particles> cells = haloes();
  const std::vector<ExactField> exact = prime(adaptive, cells);
  on_each_target([&] {
    std::size_t direct_pairs = GravitySolver(adaptive, cells).solve().direct_pairs;
    for (const float widest : {0.3F, 0.1F, 0.0F}) {
      const GravitySolver::Solution solution = GravitySolver(adaptive, cells, widest).solve();
      EXPECT_LT(errors_of(solution.field, exact).p99, 5e-3) << widest;
      EXPECT_GT(solution.direct_pairs, direct_pairs) << widest;
      direct_pairs = solution.direct_pairs;
    }
  });
}

TEST(Fmm, ErrorsFallWithTheTolerance) {
  std::vector<Particles> cells = haloes();
  const std::vector<ExactField> exact = prime(adaptive, cells);
  on_each_target([&] {
    double previous = 1;
    for (const float tolerance : {1e-2F, 1e-3F, 1e-4F, 1e-5F}) {
      GravitySettings settings = adaptive;
      settings.tolerance = tolerance;
      const double error = errors_of(GravitySolver(settings, cells).solve().field, exact).p99;
      EXPECT_LT(error, previous / 2) << tolerance;
      EXPECT_LT(error, 5 * tolerance);
      previous = error;
    }
  });
}

/// The errors at massless targets of the field of a lopsided unit ball, which must act through expansions
/// alone.
FieldErrors tracer_errors(std::size_t targets, const std::function<Vec3d(Random&)>& place) {
  Random random(3);
  std::vector<Particles> cells(3);
  for (std::size_t i = 0; i < 200 + targets; ++i) {
    Body& body = cells[std::min<std::size_t>(i / 100, 2)].collisionless().emplace_back();
    body.id = i;
    body.position = i < 200 ? random.in_ball(0.5) + Vec3d::all(i < 100 ? 0.4 : -0.15) : place(random);
    body.mass = i < 100 ? 1.0F : (i < 200 ? 3.0F : 0.0F);
    body.bin = i < 200 ? 1 : 0;
  }
  const GravitySolver::Solution solution = GravitySolver(by_angle, cells).solve();
  EXPECT_LE(solution.direct_pairs, targets * targets);
  return errors_of(solution.field, direct_sum(by_angle, cells));
}

/// One wrong term in any operator would make the error fall more slowly with distance.
void expect_full_order(double distance, const std::function<FieldErrors(double)>& errors_at) {
  on_each_target([&] {
    const FieldErrors near = errors_at(distance), far = errors_at(2 * distance);
    EXPECT_GT(near.worst / far.worst, 0.75 * std::exp2(fmm::order + 1));
    EXPECT_LT(far.worst, 1e-4);
    EXPECT_LT(far.worst_potential, 1e-5);
  });
}

TEST(Fmm, LocalExpansionsConvergeAtTheirOrder) {
  expect_full_order(4, [](double distance) {
    return tracer_errors(
        150, [&](Random& random) { return distance * Vec3d{0.6, -0.48, 0.64} + random.in_ball(0.8); });
  });
}

TEST(Fmm, MultipolesConvergeAtTheirOrderOnALeafTooWideForALocalExpansion) {
  expect_full_order(1.8, [](double distance) {
    return tracer_errors(30,
                         [&](Random& random) { return Vec3d{distance, random.real(-2, 2) * distance, 0}; });
  });
}

void set_node(fmm::Forest& forest, fmm::NodeId id, const fmm::Node& node) {
  const auto set = [&]<class Part>(Part& stored) {
    if constexpr (std::is_same_v<Part, fmm::Node>) stored = node;
  };
  forest.list_node(id, set);
}

std::size_t nodes_under(space::Range range) {
  return range.size() <= fmm::leaf_size ? 1 : 1 + nodes_under(range.lower()) + nodes_under(range.upper());
}

TEST(Forest, PlantsJustTheNodesOfACellsTree) {
  space::CellTree tree(1);
  tree.graft(0, {0}, tree.make_room(1));
  fmm::Forest forest;
  for (std::uint32_t count = 1; count < 3000; ++count) {
    forest.reset(tree);
    const std::size_t before = forest.nodes().size();
    forest.plant(0, count);
    ASSERT_EQ(forest.nodes().size() - before, nodes_under({0, count})) << count;
  }
}

TEST(Frontier, ACellOpensOnlyTopLeavesThatItsTopLeafHasAskedFor) {
  space::CellTree tree(2);
  tree.join(0, 1);
  tree.graft(0, {1, 0, 0}, tree.make_room(2));
  tree.graft(1, {0}, tree.make_room(1));
  constexpr fmm::NodeId source = 1, own_cell = 3;
  fmm::Forest forest;
  forest.reset(tree);
  for (const fmm::NodeId id : {0U, own_cell}) set_node(forest, id, {});
  const fmm::Opening opening{0.9F, 0, fmm::Truncation{1, 0.05F}};
  const fmm::Wanted foreign = [&](fmm::NodeId id) { return id == source || id == tree.root(); };
  Random random(1);
  int opened = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    const Vec3d corner = Vec3d::all(0.2) + random.in_box(Vec3d::all(0.2));
    const space::Box top_leaf{corner - Vec3d::all(1e-5), corner}, cell{corner - Vec3d::all(3e-6), corner};
    const Vec3d direction = random.in_box({1, 1, 1});
    fmm::Node node{.centre_high = {},
                   .radius = 0.06F,
                   .centre_low = {},
                   .size = 0.04F,
                   .velocity = {},
                   .mass = 1,
                   .count = 5000,
                   .half = Vec3f::all(0.03F)};
    node.set_centre(corner + node.half.as<double>() +
                    direction * (random.real(0.05 - 2e-8, 0.05 + 2e-8) / norm(direction)));
    set_node(forest, source, node);
    node.radius = 1;
    node.half = Vec3f::all(1);
    set_node(forest, tree.root(), node);

    if (fmm::find_frontier(forest, tree, opening, {own_cell, cell, 1e-3F}).open.empty()) continue;
    ++opened;
    ASSERT_FALSE(fmm::find_open_top_leaves(forest, tree, opening, {0, top_leaf, 1e-3F}, foreign).empty());
  }
  EXPECT_GT(opened, 1000);
}

}  // namespace
}  // namespace starling::test
