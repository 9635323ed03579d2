#include "domain/rebuild/balance.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "partition/curve.hpp"
#include "partition/grid.hpp"
#include "partition/metis.hpp"
#include "space/periodic.hpp"

namespace starling::engine {
namespace {

using space::Regions;

/// For each of a rank's particles: new multipoles and subtrees for all, and the move of a few.
constexpr double review_seconds = 2e-7;

/// Calls `visit(leaf)` for the occupied leaves below `id` that touch `box`, once they are shifted.
void for_each_touching(const Regions& regions, Regions::Id id, const Vec3d& shift, const space::Box& box,
                       const auto& visit) {
  const Regions::Node& region = regions[id];
  if (region.count == 0 || squared_distance(box, region.box.shifted(shift)) > 0) return;
  if (region.is_leaf()) return visit(id);
  for (const Regions::Id half : {region.lower, region.lower + 1})
    for_each_touching(regions, half, shift, box, visit);
}

/// What a top leaf needs from beyond its faces: all within a few spacings, as often as it is active.
class Border {
 public:
  Border(const space::Box& box, double count, double work)
      : box_(box), reach_(spacings * box.longest_side() / std::cbrt(std::max(count, 1.0))), work_(work) {}

  /// The work of its particles that lie within reach of a box that touches it.
  [[nodiscard]] double towards(const space::Box& other) const {
    const space::Box reached = other.widened(reach_);
    const Vec3d overlap = min(box_.high, reached.high) - max(box_.low, reached.low), sides = box_.sides();
    double work = work_;
    for (int axis = 0; axis < 3; ++axis) {
      if (overlap[axis] < sides[axis]) work *= std::max(overlap[axis], 0.0) / sides[axis];
    }
    return work;
  }

 private:
  static constexpr double spacings = 4;

  space::Box box_;
  double reach_, work_;
};

double memory_imbalance(const Regions& regions, int ranks) {
  std::vector<double> counts;
  for (const Regions::Id id : regions.occupied_leaves())
    counts.push_back(static_cast<double>(regions[id].count));
  return partition::imbalance(counts, owners_of(regions), ranks);
}

}  // namespace

std::vector<int> owners_of(const Regions& regions) {
  std::vector<int> owners;
  for (const Regions::Id id : regions.occupied_leaves()) owners.push_back(regions[id].owner);
  return owners;
}

void set_owners(Regions& regions, std::span<const int> owners) {
  for (std::size_t top_leaf = 0; const Regions::Id id : regions.occupied_leaves())
    regions[id].owner = owners[top_leaf++];
}

partition::CellGraph top_leaf_graph(tasks::Scheduler& scheduler, const SimulationBox& simulation_box,
                                    const Regions& regions, std::span<const Load> loads) {
  const std::vector<Regions::Id> top_leaves = regions.occupied_leaves();
  std::vector<TopLeafId> top_leaf_in(regions.size());
  for (TopLeafId top_leaf = 0; top_leaf < top_leaves.size(); ++top_leaf)
    top_leaf_in[top_leaves[top_leaf]] = top_leaf;

  partition::CellGraph graph;
  graph.phases.resize(Work().size());
  std::vector<Border> borders;
  for (TopLeafId top_leaf = 0; top_leaf < top_leaves.size(); ++top_leaf) {
    const auto& [count, work] = loads[top_leaf];
    graph.memory.push_back(static_cast<double>(count));
    graph.work.push_back(std::reduce(work.begin(), work.end(), 0.0));
    for (std::size_t tier = 0; tier < work.size(); ++tier) graph.phases[tier].push_back(work[tier]);
    borders.emplace_back(regions[top_leaves[top_leaf]].box, graph.memory.back(), graph.work.back());
  }

  using Edge = partition::CellGraph::Edge;
  graph.edges = scheduler.collect<Edge>(
      {.kind = "rebuild", .cost = 2e3}, top_leaves.size(), [&](std::size_t index, std::vector<Edge>& edges) {
        const auto a = static_cast<TopLeafId>(index);
        const space::Box& box = regions[top_leaves[a]].box;
        space::for_each_image(simulation_box, regions[0].box, box, [&](const Vec3d& shift) {
          for_each_touching(regions, 0, shift, box, [&](Regions::Id other) {
            if (const TopLeafId b = top_leaf_in[other]; a < b) {
              edges.push_back({a, b,
                               borders[a].towards(regions[other].box.shifted(shift)) +
                                   borders[b].towards(box.shifted(-1.0 * shift))});
            }
          });
        });
      });
  return graph;
}

void foresee_work(const Runtime& runtime, const Domain& domain) {
  constexpr float steps_foreseen = 2;  // Of each bin. Few, so that measurements soon outweigh them.
  const Summary& whole = domain.tree.whole();
  std::array active = count_by_bin(runtime, domain);
  std::partial_sum(active.begin(), active.end(), active.begin());
  const std::span<const CellId> own = domain.tree.own_cells();
  runtime.scheduler.for_each({.kind = "plan", .cost = 200}, own.size(), [&](std::size_t i, tasks::WorkerId) {
    Cell& cell = domain.cell(own[i]);
    const float each = steps_foreseen * cell.work[0] / static_cast<float>(cell.particles.size());
    std::uint32_t updates = 0;
    for (Bin bin = whole.lowest; bin < whole.highest; ++bin) {
      updates += cell.in_bin[bin];
      if (const std::size_t tier = tier_of(active[bin], whole.count); tier > 0)
        cell.work[tier] += each * static_cast<float>(updates);
    }
  });
}

Partitioner::Partition Partitioner::assign(const Regions& regions, const partition::CellGraph& graph,
                                           int ranks, bool may_call_metis) {
  if (cut_ == Cut::metis) {
    std::vector<int> owners = owners_of(regions);
    const bool is_dealt = std::ranges::adjacent_find(owners, std::not_equal_to()) != owners.end();
    if (is_dealt && (recutter_.adjust(graph, ranks, owners) || !may_call_metis)) return {owners};
    const double start = processor_seconds();
    owners = recutter_.cut_anew(graph, ranks, owners_of(regions));
    return {owners, processor_seconds() - start};
  }
  if (cut_ == Cut::curve) return {partition::cut_along_curve(graph.work, ranks)};
  std::vector<Vec3d> centres;
  for (const Regions::Id id : regions.occupied_leaves())
    centres.push_back(regions[id].box.centre() - regions[0].box.low);
  return {partition::cut_on_grid(centres, regions[0].box.sides(), ranks)};
}

void Balancer::count_loss(const Runtime& runtime, const LoadStats& load_stats) {
  taken_ += load_stats.most_seconds;
  const double loss = load_stats.most_seconds - load_stats.seconds / runtime.world.size();
  reviews_.add_loss(loss);
  metis_.add_loss(loss);
}

bool Balancer::rebalance_pays(const Runtime& runtime, const Domain& domain) const {
  const double particles = static_cast<double>(domain.tree.whole().count) / runtime.world.size();
  return reviews_.allows(review_seconds * particles);
}

bool Balancer::is_lopsided(const Runtime& runtime, const Regions& regions) const {
  if (runtime.world.size() == 1) return false;
  return partitioner_.cut() == Cut::grid ||
         memory_imbalance(regions, runtime.world.size()) >
             1.5 * std::max(memory_imbalance_, 1 + partition::memory_slack);
}

bool Balancer::review(const Runtime& runtime, const StepContext& now, std::span<const Load> loads,
                      Regions& regions) {
  struct Verdict {
    double gain, seconds;
    unsigned threads;  ///< Of rank 0, since all ranks must come to the same prices.
    std::optional<double> metis_seconds;
  };
  const int ranks = runtime.world.size();
  const std::vector<int> before = owners_of(regions);
  std::vector<int> owners;
  std::vector<Verdict> verdict;
  runtime.world.together([&] {
    if (runtime.world.rank() != 0) return;
    const double start = processor_seconds();
    const partition::CellGraph graph =
        top_leaf_graph(runtime.scheduler, now.physics.simulation_box, regions, loads);
    Partitioner::Partition chosen =
        partitioner_.assign(regions, graph, ranks, metis_.allows() || is_lopsided(runtime, regions));
    owners = std::move(chosen.owners);
    verdict.push_back(
        {1 - partition::slowdown(graph, owners, ranks) / partition::slowdown(graph, before, ranks),
         processor_seconds() - start - chosen.metis_seconds.value_or(0), runtime.scheduler.workers(),
         chosen.metis_seconds});
  });
  runtime.world.broadcast(owners);
  runtime.world.broadcast(verdict);
  set_owners(regions, owners);

  const auto [gain, seconds, threads, metis_seconds] = verdict[0];
  const bool has_helped = gain * taken_ >= 0.5 * reviews_.lost();
  // A cut made before any task was timed is a guess, and its correction should not wait.
  const bool is_guess = std::exchange(taken_, 0) == 0;
  reviews_.spend(is_guess ? 0 : seconds * threads, has_helped);
  if (metis_seconds) metis_.spend(is_guess ? 0 : *metis_seconds * threads, has_helped);
  memory_imbalance_ = memory_imbalance(regions, ranks);
  return owners != before;
}

}  // namespace starling::engine
