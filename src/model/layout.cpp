#include "model/layout.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "domain/rebuild/migration.hpp"
#include "domain/rebuild/top_leaves.hpp"
#include "model/builder.hpp"

namespace starling::model {
namespace {

using space::Regions;

/// Rank 0's time for each top leaf: to find its borders, which all threads share, and to adjust the cut.
constexpr double seconds_to_survey = 2.2e-6, seconds_to_adjust = 1e-6;

constexpr double bytes_per_particle = sizeof(GasParticle);

/// The cells, of one epoch or several, whose centres lie in one region: a Migrant.
struct Pile {
  struct Item {
    Vec3d centre;
    engine::Load load;
  };

  std::vector<Item> items;
  engine::Load load;

  void add(const Item& item) {
    items.push_back(item);
    load += item.load;
  }

  void pour(const Pile& from) {
    for (const Item& item : from.items) add(item);
  }
};

Pile pile_up(std::span<const Recording::Epoch> epochs) {
  Pile pile;
  for (const Recording::Epoch& epoch : epochs) {
    std::vector<engine::Work> work(epoch.cells.size());
    for (const Workload::Place& place : epoch.cells)
      work.at(place.cell)[engine::rebuild_tier] = engine::rebuild_seconds * static_cast<float>(place.count);
    for (const Workload& step : epoch.steps) {
      for (const Workload::Stage& stage : step.stages) {
        const bool uses_wavefront = step.facts.moves_horizon && &stage == &step.stages.back();
        for (const Workload::Task& task : stage.tasks)
          work.at(task.cell).at(uses_wavefront ? engine::rebuild_tier : step.facts.tier) += task.seconds;
      }
    }
    for (const auto& [cell, count, region] : epoch.cells)
      pile.add({region.box.centre(), {std::max<std::uint64_t>(count / epochs.size(), 1), work.at(cell)}});
  }
  return pile;
}

/// Fits the `regions` to the `epochs`, and returns the graph of their top leaves.
partition::CellGraph fit(std::span<const Recording::Epoch> epochs, const SimulationBox& simulation_box,
                         const Cluster& cluster, Regions& regions) {
  std::vector<Pile> piles(regions.size());
  for (const Pile all = pile_up(epochs); const Pile::Item& item : all.items)
    piles[regions.leaf_holding(item.centre)].add(item);
  const engine::JobSize job{cluster.ranks, static_cast<std::uint64_t>(cluster.ranks) * cluster.threads};
  tasks::Scheduler scheduler;
  engine::fit_top_leaves(comm::World::alone(), scheduler, job, regions, piles,
                         [&](std::span<const Regions::Id> parents) {
                           for (const Regions::Id parent : parents) {
                             for (const Pile::Item& item : std::exchange(piles[parent], {}).items)
                               piles[regions.half_holding(parent, item.centre)].add(item);
                           }
                         });
  std::vector<engine::Load> loads;
  for (const Regions::Id id : regions.occupied_leaves()) loads.push_back(piles[id].load);
  return engine::top_leaf_graph(scheduler, simulation_box, regions, loads);
}

Schedule price_of_move(const partition::CellGraph& graph, const Cluster& cluster, std::span<const int> before,
                       std::span<const int> after) {
  Builder builder(cluster.ranks, cluster.threads);
  builder.add_task(
      0, {}, (seconds_to_survey / cluster.threads + seconds_to_adjust) * static_cast<double>(before.size()));
  builder.end_graphs();
  builder.run_gather(std::vector<double>(cluster.ranks));
  std::map<std::pair<int, int>, double> particles;
  for (std::size_t top_leaf = 0; top_leaf < before.size(); ++top_leaf) {
    if (before[top_leaf] != after[top_leaf])
      particles[{before[top_leaf], after[top_leaf]}] += graph.memory[top_leaf];
  }
  for (auto [pair, left] : particles) {
    for (constexpr double most = engine::particles_per_message; left > 0; left -= most)
      builder.add_message(pair.first, pair.second, bytes_per_particle * std::min(left, most));
  }
  builder.end_graphs();
  return std::move(builder).finish();
}

}  // namespace

Layout::Layout(const Recording& recording, const Cluster& cluster, engine::Cut cut)
    : cluster_(cluster),
      simulation_box_(recording.epochs[0].steps[0].facts.simulation_box),
      regions_(recording.epochs[0].steps[0].facts.root),
      partitioner_(cut) {
  const partition::CellGraph graph = fit(recording.epochs, simulation_box_, cluster, regions_);
  engine::set_owners(regions_, partitioner_.assign(regions_, graph, cluster.ranks, true).owners);
}

Layout::Move Layout::follow(const Recording::Epoch& epoch) {
  const partition::CellGraph graph = fit({&epoch, 1}, simulation_box_, cluster_, regions_);
  const std::vector<int> before = engine::owners_of(regions_);
  const std::vector<int> after = partitioner_.assign(regions_, graph, cluster_.ranks, false).owners;
  Schedule price = price_of_move(graph, cluster_, before, after);
  const double even = std::reduce(graph.work.begin(), graph.work.end()) / (cluster_.ranks * cluster_.threads);
  const double loss = even * (partition::slowdown(graph, before, cluster_.ranks) - 1);
  if (after == before || loss <= play(price, cluster_).seconds) return {homes(epoch), {}};
  engine::set_owners(regions_, after);
  return {homes(epoch), std::move(price)};
}

std::vector<Layout::Home> Layout::homes(const Recording::Epoch& epoch) const {
  std::vector<Home> homes(epoch.cells.size());
  std::ranges::transform(epoch.cells, homes.begin(), [this](const Workload::Place& place) {
    const Regions::Id top_leaf = regions_.leaf_holding(place.region.box.centre());
    return Home{top_leaf, regions_[top_leaf].owner};
  });
  return homes;
}

}  // namespace starling::model
