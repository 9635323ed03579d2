#include "engine/news.hpp"

#include <algorithm>
#include <vector>

#include "base/sort_unique.hpp"

namespace starling::engine {
namespace {

void merge_levels(Rank& rank, const space::CellTree::Levels& levels) {
  constexpr std::size_t nodes_per_task = 16;
  const bool has_multipoles = rank.physics.gravity.has_value();
  const auto merge_all = [&](std::span<const NodeId> nodes) {
    for (const NodeId node : nodes) {
      rank.atlas.merge_children(node);
      if (has_multipoles) rank.forest.merge(node, rank.atlas.tree().children(node));
    }
  };
  for (const std::span<const NodeId> level : levels) {
    const std::size_t tasks = level.size() / nodes_per_task;
    if (tasks > 0) {
      rank.scheduler.for_each({.kind = "top of the tree", .cost = has_multipoles ? 15e3F : 1e3F}, tasks,
                              [&](std::size_t i, tasks::WorkerId) {
                                merge_all(level.subspan(i * nodes_per_task, nodes_per_task));
                              });
    }
    merge_all(level.subspan(tasks * nodes_per_task));
  }
}

/// Adds the other ranks' blocks to `blocks`, and returns the news of all.
News swap_blocks(Rank& rank, std::vector<BlockId>& blocks, const News& own) {
  comm::Bytes mine;
  if (!blocks.empty() || own.requests != 0 || own.effort.seconds > 0) {
    comm::Writer writer(mine);
    writer(own, blocks);
    for (const BlockId block : blocks) pack_node(rank, block, writer);
  }

  const comm::Bytes bytes = rank.world.all_gather(mine);
  News all;
  blocks.clear();
  std::vector<BlockId> theirs;
  for (comm::Reader reader(bytes); !reader.empty();) {
    News news;
    reader(news, theirs);
    all += news;
    for (const BlockId block : theirs) unpack_node(rank, block, reader);
    blocks.insert(blocks.end(), theirs.begin(), theirs.end());
  }
  return all;
}

}  // namespace

void News::operator+=(const News& other) {
  gas_updates += other.gas_updates;
  updates += other.updates;
  effort += other.effort;
  requests |= other.requests;
  culprit = std::max(culprit, other.culprit);
  ruined = ruined || other.ruined;
}

News publish(Rank& rank, std::span<const CellId> changed, const News& own) {
  Atlas& atlas = rank.atlas;
  atlas.start_edition();
  if (rank.logbook && !rank.logbook->step.stages.empty()) rank.logbook->step.stages.back().publishes = true;
  std::vector<BlockId> blocks;
  for (const CellId id : changed) {
    atlas.set(id, atlas[id]);
    blocks.push_back(atlas.block_of(id));
  }
  sort_unique(blocks);
  merge_levels(rank, atlas.tree().above_cells(changed));
  const News all = rank.world.size() > 1 ? swap_blocks(rank, blocks, own) : own;
  merge_levels(rank, atlas.tree().above_blocks(blocks));
  return all;
}

void pack_node(Rank& rank, NodeId node, comm::Writer& writer) {
  writer(rank.atlas[node]);
  if (rank.physics.gravity) rank.forest.list_node(node, writer);
}

void unpack_node(Rank& rank, NodeId node, comm::Reader& reader) {
  Summary summary;
  reader(summary);
  rank.atlas.set(node, summary);
  if (rank.physics.gravity) rank.forest.list_node(node, reader);
}

}  // namespace starling::engine
