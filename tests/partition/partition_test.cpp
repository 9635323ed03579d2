#include "partition/partition.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "base/error.hpp"
#include "partition/curve.hpp"
#include "partition/grid.hpp"
#include "partition/recutter.hpp"
#include "partition/refine.hpp"
#include "partition/relabel.hpp"

namespace starling::partition {
namespace {

using Random = std::mt19937;
using testing::ElementsAre;

int below(int limit, Random& random) { return static_cast<int>(random() % limit); }

/// A periodic cube of equal cells, each joined to six neighbours.
CellGraph cube(std::uint32_t side) {
  const std::uint32_t cells = side * side * side;
  CellGraph graph{.work = std::vector(cells, 1.0), .memory = std::vector(cells, 1.0), .edges = {}};
  for (std::uint32_t cell = 0; cell < cells; ++cell) {
    for (const std::uint32_t stride : {1U, side, side * side}) {
      const std::uint32_t along = cell / stride % side;
      graph.edges.push_back({cell, cell - along * stride + (along + 1) % side * stride, 1});
    }
  }
  return graph;
}

/// Weights of one of the kinds that upset METIS: zero, mostly zero, huge, tiny, or far apart.
std::vector<double> awkward_weights(int count, Random& random) {
  const int kind = below(6, random);
  const double scale = std::pow(10.0, below(61, random) - 30);
  std::vector<double> weights(count);
  for (double& weight : weights) {
    if (kind == 1) weight = below(10, random) == 0 ? scale : 0;
    if (kind == 2) weight = scale * std::exp2(below(40, random));
    if (kind >= 3) weight = scale * (1 + below(3, random));
  }
  if (kind == 3 && count > 0) weights[below(count, random)] = scale * 2 * count;
  return weights;
}

/// Often disconnected, with loops and repeated edges.
CellGraph awkward_graph(Random& random) {
  const int cells = below(2 << below(8, random), random);
  CellGraph graph{
      .work = awkward_weights(cells, random), .memory = awkward_weights(cells, random), .edges = {}};
  const auto any_cell = [&] { return static_cast<std::uint32_t>(below(cells, random)); };
  for (const double bytes : awkward_weights(cells * below(6, random), random)) {
    graph.edges.push_back({any_cell(), any_cell(), bytes});
  }
  return graph;
}

double bytes_cut(const CellGraph& graph, const std::vector<int>& owners) {
  double total = 0;
  for (const auto& [a, b, bytes] : graph.edges) total += owners[a] != owners[b] ? bytes : 0;
  return total;
}

void expect_all_parts_used(const std::vector<int>& owners, int parts) {
  EXPECT_THAT(owners, testing::Each(testing::AllOf(testing::Ge(0), testing::Lt(parts))));
  EXPECT_EQ(std::set(owners.begin(), owners.end()).size(), std::min<std::size_t>(owners.size(), parts));
}

/// Checks a property on many awkward graphs, each made from a seed that a failure names.
void for_awkward_graphs(void (*check)(const CellGraph&, int parts, Random&)) {
  for (unsigned seed = 0; seed < 400 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Random random(seed);
    const CellGraph graph = awkward_graph(random);
    check(graph, 1 + below(2 << below(6, random), random), random);
  }
}

TEST(Cut, UsesEveryPartSilentlyAndRepeatably) {
  for_awkward_graphs([](const CellGraph& graph, int parts, Random&) {
    testing::internal::CaptureStdout();
    const std::vector<int> owners = cut(graph, parts);
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
    ASSERT_EQ(owners.size(), graph.work.size());
    expect_all_parts_used(owners, parts);
    EXPECT_EQ(cut(graph, parts), owners);
  });
}

TEST(Cut, MovesNothingWhenOnlyTheNumbersOfThePartsDiffer) {
  for_awkward_graphs([](const CellGraph& graph, int parts, Random& random) {
    std::vector<int> labels(parts), previous = cut(graph, parts);
    std::iota(labels.begin(), labels.end(), 0);
    std::ranges::shuffle(labels, random);
    for (int& owner : previous) owner = labels[owner];
    EXPECT_EQ(cut(graph, parts, previous), previous);
  });
}

TEST(Cut, BalancesACubeAndCutsLessThanSlabsDo) {
  const CellGraph graph = cube(16);
  for (const int parts : {7, 16, 64}) {
    const std::vector<int> owners = cut(graph, parts);
    EXPECT_LT(imbalance(graph.work, owners, parts), 1.04);
    EXPECT_LT(bytes_cut(graph, owners), bytes_cut(graph, cut_along_curve(graph.work, parts)));
  }
}

TEST(Cut, BalancesMemoryTooWhenTheWorkIsConcentrated) {
  CellGraph graph = cube(16);
  std::fill_n(graph.work.begin(), graph.work.size() / 8, 100);
  const std::vector<int> owners = cut(graph, 8);
  EXPECT_LT(imbalance(graph.work, owners, 8), 1.04);
  EXPECT_LT(imbalance(graph.memory, owners, 8), 1.31);
}

TEST(Cut, AddsUpRepeatedEdgesInEitherOrder) {
  // A ring whose links are repeated, but for two heavier single ones.
  CellGraph graph{.work = std::vector(40, 1.0), .memory = std::vector(40, 1.0), .edges = {}};
  for (std::uint32_t a = 0; a < 40; ++a) {
    const std::uint32_t b = (a + 1) % 40;
    if (a % 20 == 7) {
      graph.edges.push_back({a, b, 1.5});
    } else {
      graph.edges.insert(graph.edges.end(), {{a, b, 1}, {b, a, 1}, {a, b, 1}, {a, a, 50}});
    }
  }
  EXPECT_EQ(bytes_cut(graph, cut(graph, 2)), 3);
}

TEST(Cut, IsEvenWithFewCellsInEachPart) {
  const CellGraph graph = cube(4);
  for (const int parts : {16, 32, 64}) EXPECT_EQ(imbalance(graph.work, cut(graph, parts), parts), 1);
}

TEST(Cut, RefusesAMalformedGraph) {
  const auto cut_after = [](void (*damage)(CellGraph&)) {
    CellGraph graph = cube(2);
    damage(graph);
    return cut(graph, 2);
  };
  EXPECT_THROW(cut_after([](CellGraph& graph) { graph.work[0] = std::nan(""); }), RunError);
  EXPECT_THROW(cut_after([](CellGraph& graph) { graph.memory.pop_back(); }), RunError);
  EXPECT_THROW(cut_after([](CellGraph& graph) { graph.edges[0].b = 8; }), RunError);
  EXPECT_THROW(cut_after([](CellGraph& graph) { graph.edges[0].bytes = -1; }), RunError);
  EXPECT_THROW(cut(cube(2), 0), RunError);
}

TEST(Curve, MakesRunsWithinOneCellOfTheMean) {
  for_awkward_graphs([](const CellGraph& graph, int parts, Random&) {
    const std::vector<int> owners = cut_along_curve(graph.work, parts);
    expect_all_parts_used(owners, parts);
    EXPECT_TRUE(std::ranges::is_sorted(owners));
    const double total = std::reduce(graph.work.begin(), graph.work.end());
    if (total == 0) return;
    EXPECT_LE(imbalance(graph.work, owners, parts), 1 + 1e-9 + std::ranges::max(graph.work) / total * parts);
  });
}

TEST(Relabel, KeepsTheMostMemoryRatherThanTheMostCells) {
  std::vector owners{0, 0, 0, 1};
  relabel(owners, 2, std::vector{0, 0, 1, 0}, std::vector{1.0, 1.0, 10.0, 1.0});
  EXPECT_THAT(owners, ElementsAre(1, 1, 1, 0));
}

TEST(Relabel, GivesSpareNumbersToPartsWithNoMatch) {
  std::vector owners{0, 1, 2};
  relabel(owners, 3, std::vector{7, -1, 0}, std::vector(3, 1.0));
  EXPECT_THAT(owners, ElementsAre(1, 2, 0));
}

TEST(Imbalance, CountsEmptyPartsInTheMean) {
  EXPECT_DOUBLE_EQ(imbalance(std::vector{1.0, 2.0, 3.0}, std::vector{0, 1, 0}, 3), 2);
  EXPECT_EQ(imbalance({}, {}, 3), 1);
}

TEST(Grid, GivesEachPartAnEqualBoxAsNearToACubeAsItCan) {
  std::vector<Vec3d> points;
  for (const double x : {0.5, 1.5, 2.5})
    points.insert(points.end(), {{x, 0.5, 0.5}, {x, 0.5, 1.5}, {x, 1.5, 0.5}, {x, 1.5, 1.5}});
  expect_all_parts_used(cut_on_grid(points, {3, 2, 2}, 12), 12);
  EXPECT_THAT(cut_on_grid(points, {3, 2, 2}, 3), ElementsAre(0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2));
}

TEST(Refine, EvensOutAPhaseThatTheSumOfTheWorkHides) {
  CellGraph graph = cube(8);
  graph.phases.assign(2, std::vector(graph.work.size(), 0.0));
  for (std::size_t cell = 0; cell < graph.work.size(); ++cell) graph.phases[cell < 128 ? 0 : 1][cell] = 1;
  std::vector<int> owners = cut_along_curve(graph.work, 4);
  EXPECT_DOUBLE_EQ(slowdown(graph, owners, 4), 2);
  refine(graph, 4, owners);
  EXPECT_LT(slowdown(graph, owners, 4), 1.15);
}

TEST(Anneal, GathersPartsThatNoSingleMoveImproves) {
  const CellGraph graph = cube(8);
  std::vector<int> owners(graph.work.size());
  for (std::size_t cell = 0; cell < owners.size(); ++cell) owners[cell] = static_cast<int>(cell / 128 % 2);
  const auto edges_cut = [&] {
    return std::ranges::count_if(
        graph.edges, [&](const CellGraph::Edge& edge) { return owners[edge.a] != owners[edge.b]; });
  };
  refine(graph, 2, owners);
  EXPECT_EQ(edges_cut(), 4 * 64);
  anneal(graph, 2, owners);
  EXPECT_EQ(edges_cut(), 2 * 64);  // The least, since the cube is periodic.
  EXPECT_LT(slowdown(graph, owners, 2), 1.05);
}

TEST(Refine, LeavesNoPartEmptyOnAwkwardGraphs) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const CellGraph graph = awkward_graph(random);
    const int parts = 1 + below(9, random);
    std::vector<int> owners = cut(graph, parts);
    refine(graph, parts, owners);
    if (seed % 10 == 0) anneal(graph, parts, owners);
    expect_all_parts_used(owners, parts);
  }
}

TEST(Recutter, MovesLittleWhenTheWorkShiftsALittle) {
  constexpr int parts = 8;
  CellGraph graph = cube(12);
  Recutter recutter;
  const std::vector<int> before = recutter.cut_anew(graph, parts, std::vector(graph.work.size(), 0));
  for (std::size_t cell = 0; cell < before.size(); ++cell) graph.work[cell] *= before[cell] == 0 ? 1.3 : 1;
  ASSERT_GT(slowdown(graph, before, parts), 1.2);

  std::vector<int> after = before;
  EXPECT_TRUE(recutter.adjust(graph, parts, after));
  EXPECT_LT(slowdown(graph, after, parts), 1.05);
  const int moved =
      std::transform_reduce(before.begin(), before.end(), after.begin(), 0, std::plus(), std::not_equal_to());
  EXPECT_LT(moved, before.size() / 10);
}

TEST(Recutter, AsksForMetisAtFirstAndWhenThePartsHaveScattered) {
  constexpr int parts = 8;
  const CellGraph graph = cube(12);
  std::vector<int> owners(graph.work.size());
  for (std::size_t cell = 0; cell < owners.size(); ++cell) owners[cell] = static_cast<int>(cell % parts);
  Recutter recutter;
  EXPECT_FALSE(recutter.adjust(graph, parts, owners));

  std::vector<int> compact = recutter.cut_anew(graph, parts, owners);
  EXPECT_TRUE(recutter.adjust(graph, parts, compact));
  EXPECT_FALSE(recutter.adjust(graph, parts, owners));
}

}  // namespace
}  // namespace starling::partition
