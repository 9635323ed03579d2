#include "model/layout.hpp"

#include <algorithm>

#include "engine/balance.hpp"
#include "engine/blocks.hpp"

namespace starling::model {
namespace {

using space::Regions;

/// The cells of all epochs whose centres lie in one region: a Holding.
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

Pile pile_up(const Recording& recording) {
  Pile pile;
  for (const Recording::Epoch& epoch : recording.epochs) {
    std::vector<engine::Work> work(epoch.cells.size());
    for (const engine::Workload& step : epoch.steps) {
      for (const engine::Workload::Stage& stage : step.stages) {
        const bool sweeps = step.facts.moves_horizon && &stage == &step.stages.back();
        for (const engine::Workload::Task& task : stage.tasks)
          work.at(task.cell).at(sweeps ? engine::sweep_tier : step.facts.tier) += task.seconds;
      }
    }
    for (const auto& [cell, count, region] : epoch.cells)
      pile.add({region.box.centre(),
                {std::max<std::uint64_t>(count / recording.epochs.size(), 1), work.at(cell)}});
  }
  return pile;
}

}  // namespace

Layout::Layout(const Recording& recording, int ranks, engine::Cut cut)
    : ranks_(ranks), regions_(recording.epochs[0].steps[0].facts.root) {
  std::vector<Pile> piles{pile_up(recording)};
  engine::fit_blocks(comm::World::alone(), ranks, regions_, piles, [&](std::span<const Regions::Id> parents) {
    for (const Regions::Id parent : parents) {
      for (const Pile::Item& item : std::exchange(piles[parent], {}).items)
        piles[regions_.half_holding(parent, item.centre)].add(item);
    }
  });
  const std::vector<Regions::Id> blocks = regions_.occupied_leaves();
  std::vector<engine::Load> loads(blocks.size());
  std::ranges::transform(blocks, loads.begin(), [&](Regions::Id id) { return piles[id].load; });
  const partition::CellGraph graph =
      engine::block_graph(recording.epochs[0].steps[0].facts.domain, regions_, loads);
  const std::vector<int> owners = engine::Dealer(cut).deal(regions_, graph, ranks, true).owners;
  for (std::size_t block = 0; block < blocks.size(); ++block) regions_[blocks[block]].owner = owners[block];
}

std::vector<Layout::Home> Layout::homes(const Recording::Epoch& epoch) const {
  std::vector<Home> homes(epoch.cells.size());
  std::ranges::transform(epoch.cells, homes.begin(), [this](const engine::Workload::Place& place) {
    const Regions::Id block = regions_.leaf_holding(place.region.box.centre());
    return Home{block, regions_[block].owner};
  });
  return homes;
}

}  // namespace starling::model
