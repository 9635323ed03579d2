#include "exchange/publish.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

namespace starling::engine {
namespace {

void merge_node(Rank& rank, NodeId node) {
  rank.tree.merge_children(node);
  rank.tree.mark_changed(node);
  if (rank.physics.gravity) rank.forest.merge(node, rank.tree.topology().children(node));
}

tasks::Task merging(const Rank& rank, std::size_t nodes) {
  return {.kind = "top of the tree",
          .cost = (rank.physics.gravity ? 1000.0F : 60.0F) * static_cast<float>(nodes)};
}

void merge_marked(Rank& rank, NodeId node) {
  if (rank.tree.topology().is_cell(node) || !rank.tree.has_just_changed(node)) return;
  for (const NodeId child : rank.tree.topology().children(node)) merge_marked(rank, child);
  merge_node(rank, node);
}

/// Returns the top leaves that hold the cells.
std::vector<TopLeafId> merge_within_top_leaves(Rank& rank, std::span<const CellId> changed) {
  GlobalTree& tree = rank.tree;
  const std::vector by_top_leaf = tree.by_top_leaf(changed);
  std::vector<TopLeafId> top_leaves(by_top_leaf.size());
  if (top_leaves.empty()) return top_leaves;
  rank.scheduler.for_each(merging(rank, changed.size() / top_leaves.size()), top_leaves.size(),
                          [&](std::size_t i, tasks::WorkerId) {
                            tree.mark_changed(top_leaves[i] = tree.top_leaf_of(by_top_leaf[i][0]));
                            for (NodeId node : by_top_leaf[i]) {
                              for (; !tree.has_just_changed(node); node = tree.topology().parent(node))
                                tree.mark_changed(node);
                            }
                            merge_marked(rank, top_leaves[i]);
                          });
  return top_leaves;
}

// A job climbs from each top leaf. Where two meet, the later one merges the node and goes on.
void merge_above(Rank& rank, std::span<const TopLeafId> top_leaves) {
  const space::CellTree& topology = rank.tree.topology();
  std::vector<std::uint8_t> climbers(topology.root() + 1);
  for (NodeId node : top_leaves) {
    while (node != topology.root() && ++climbers[topology.parent(node)] == 1) node = topology.parent(node);
  }
  rank.scheduler.for_each(merging(rank, 1), top_leaves.size(), [&](std::size_t i, tasks::WorkerId) {
    for (NodeId node = top_leaves[i];
         node != topology.root() && --std::atomic_ref(climbers[topology.parent(node)]) == 0;)
      merge_node(rank, node = topology.parent(node));
  });
}

void pack_node(Rank& rank, NodeId node, comm::Writer& writer) {
  writer(rank.tree[node]);
  if (rank.physics.gravity) rank.forest.list_node(node, writer);
}

void unpack_node(Rank& rank, NodeId node, comm::Reader& reader) {
  Summary summary;
  reader(summary);
  rank.tree.set(node, summary);
  rank.tree.mark_changed(node);
  if (rank.physics.gravity) rank.forest.list_node(node, reader);
}

/// Adds the other ranks' top leaves to `top_leaves`, and returns the totals of all.
StepTotals swap_top_leaves(Rank& rank, std::vector<TopLeafId>& top_leaves, const StepTotals& own) {
  comm::Bytes mine;
  if (!top_leaves.empty() || own.requests != 0 || own.load_stats.seconds > 0) {
    mine.reserve(sizeof own + top_leaves.size() * 2 * sizeof(Summary));
    comm::Writer writer(mine);
    writer(own, top_leaves);
    for (const TopLeafId top_leaf : top_leaves) pack_node(rank, top_leaf, writer);
  }

  struct Parcel {
    comm::Reader nodes;
    std::vector<TopLeafId> top_leaves{};
  };
  const comm::World::Gathered gathered = rank.world.gather_parts(mine);
  std::vector<Parcel> parcels;
  StepTotals all;
  top_leaves.clear();
  for (const std::span<const std::byte> part : gathered.parts) {
    StepTotals totals;
    Parcel& parcel = parcels.emplace_back(comm::Reader(part));
    parcel.nodes(totals, parcel.top_leaves);
    all += totals;
    top_leaves.insert(top_leaves.end(), parcel.top_leaves.begin(), parcel.top_leaves.end());
  }
  if (parcels.empty()) return all;
  const tasks::Task each{
      .kind = "top of the tree",
      .cost = 100 * static_cast<float>(top_leaves.size()) / static_cast<float>(parcels.size())};
  rank.scheduler.for_each(each, parcels.size(), [&](std::size_t i, tasks::WorkerId) {
    for (const TopLeafId top_leaf : parcels[i].top_leaves) unpack_node(rank, top_leaf, parcels[i].nodes);
  });
  return all;
}

}  // namespace

void StepTotals::operator+=(const StepTotals& other) {
  gas_updates += other.gas_updates;
  updates += other.updates;
  load_stats += other.load_stats;
  requests |= other.requests;
  culprit = std::max(culprit, other.culprit);
  ruined = ruined || other.ruined;
}

StepTotals publish(Rank& rank, std::span<const CellId> changed, const StepTotals& own) {
  rank.tree.start_version();
  if (rank.recorder && !rank.recorder->step.stages.empty())
    rank.recorder->step.stages.back().publishes = true;
  std::vector<TopLeafId> top_leaves = merge_within_top_leaves(rank, changed);
  const StepTotals all = rank.world.size() > 1 ? swap_top_leaves(rank, top_leaves, own) : own;
  merge_above(rank, top_leaves);
  return all;
}

}  // namespace starling::engine
