#include "exchange/publish.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

namespace starling::engine {
namespace {

void merge_node(Domain& domain, const StepContext& now, NodeId node) {
  domain.tree.merge_children(node);
  domain.tree.mark_changed(node);
  if (now.physics.gravity) domain.forest.merge(node, domain.tree.topology().children(node));
}

tasks::Task merging(const StepContext& now, std::size_t nodes) {
  return {.kind = "top of the tree",
          .cost = (now.physics.gravity ? 1000.0F : 60.0F) * static_cast<float>(nodes)};
}

void merge_marked(Domain& domain, const StepContext& now, NodeId node) {
  if (domain.tree.topology().is_cell(node) || !domain.tree.has_just_changed(node)) return;
  for (const NodeId child : domain.tree.topology().children(node)) merge_marked(domain, now, child);
  merge_node(domain, now, node);
}

/// Returns the top leaves that hold the cells.
std::vector<TopLeafId> merge_within_top_leaves(const Runtime& runtime, Domain& domain, const StepContext& now,
                                               std::span<const CellId> changed) {
  GlobalTree& tree = domain.tree;
  const std::vector by_top_leaf = tree.by_top_leaf(changed);
  std::vector<TopLeafId> top_leaves(by_top_leaf.size());
  if (top_leaves.empty()) return top_leaves;
  runtime.scheduler.for_each(merging(now, changed.size() / top_leaves.size()), top_leaves.size(),
                             [&](std::size_t i, tasks::WorkerId) {
                               tree.mark_changed(top_leaves[i] = tree.top_leaf_of(by_top_leaf[i][0]));
                               for (NodeId node : by_top_leaf[i]) {
                                 for (; !tree.has_just_changed(node); node = tree.topology().parent(node))
                                   tree.mark_changed(node);
                               }
                               merge_marked(domain, now, top_leaves[i]);
                             });
  return top_leaves;
}

// A job climbs from each top leaf. Where two meet, the later one merges the node and goes on.
void merge_above(const Runtime& runtime, Domain& domain, const StepContext& now,
                 std::span<const TopLeafId> top_leaves) {
  const space::CellTree& topology = domain.tree.topology();
  std::vector<std::uint8_t> climbers(topology.root() + 1);
  for (NodeId node : top_leaves) {
    while (node != topology.root() && ++climbers[topology.parent(node)] == 1) node = topology.parent(node);
  }
  runtime.scheduler.for_each(merging(now, 1), top_leaves.size(), [&](std::size_t i, tasks::WorkerId) {
    for (NodeId node = top_leaves[i];
         node != topology.root() && --std::atomic_ref(climbers[topology.parent(node)]) == 0;)
      merge_node(domain, now, node = topology.parent(node));
  });
}

void pack_node(Domain& domain, const StepContext& now, NodeId node, comm::Writer& writer) {
  writer(domain.tree[node]);
  if (now.physics.gravity) domain.forest.list_node(node, writer);
}

void unpack_node(Domain& domain, const StepContext& now, NodeId node, comm::Reader& reader) {
  Summary summary;
  reader(summary);
  domain.tree.set(node, summary);
  domain.tree.mark_changed(node);
  if (now.physics.gravity) domain.forest.list_node(node, reader);
}

/// Adds the other ranks' top leaves to `top_leaves`, and returns the totals of all.
StepTotals swap_top_leaves(const Runtime& runtime, Domain& domain, const StepContext& now,
                           std::vector<TopLeafId>& top_leaves, const StepTotals& own) {
  comm::Bytes mine;
  if (!top_leaves.empty() || own.requests != 0 || own.load_stats.seconds > 0) {
    mine.reserve(sizeof own + top_leaves.size() * 2 * sizeof(Summary));
    comm::Writer writer(mine);
    writer(own, top_leaves);
    for (const TopLeafId top_leaf : top_leaves) pack_node(domain, now, top_leaf, writer);
  }

  struct RankUpdate {
    comm::Reader nodes;
    std::vector<TopLeafId> top_leaves{};
  };
  const comm::World::Gathered gathered = runtime.world.gather_parts(mine);
  std::vector<RankUpdate> updates;
  StepTotals all;
  top_leaves.clear();
  for (const std::span<const std::byte> part : gathered.parts) {
    StepTotals totals;
    RankUpdate& update = updates.emplace_back(comm::Reader(part));
    update.nodes(totals, update.top_leaves);
    all += totals;
    top_leaves.insert(top_leaves.end(), update.top_leaves.begin(), update.top_leaves.end());
  }
  if (updates.empty()) return all;
  const tasks::Task each{
      .kind = "top of the tree",
      .cost = 100 * static_cast<float>(top_leaves.size()) / static_cast<float>(updates.size())};
  runtime.scheduler.for_each(each, updates.size(), [&](std::size_t i, tasks::WorkerId) {
    for (const TopLeafId top_leaf : updates[i].top_leaves)
      unpack_node(domain, now, top_leaf, updates[i].nodes);
  });
  return all;
}

}  // namespace

void StepTotals::operator+=(const StepTotals& other) {
  gas_updates += other.gas_updates;
  updates += other.updates;
  galaxies += other.galaxies;
  load_stats += other.load_stats;
  requests |= other.requests;
  culprit = std::max(culprit, other.culprit);
  ruined = ruined || other.ruined;
}

StepTotals publish(const Runtime& runtime, Domain& domain, const StepContext& now,
                   std::span<const CellId> changed, const StepTotals& own) {
  domain.tree.start_version();
  std::vector<TopLeafId> top_leaves = merge_within_top_leaves(runtime, domain, now, changed);
  const StepTotals all =
      runtime.world.size() > 1 ? swap_top_leaves(runtime, domain, now, top_leaves, own) : own;
  merge_above(runtime, domain, now, top_leaves);
  return all;
}

}  // namespace starling::engine
