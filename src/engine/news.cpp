#include "engine/news.hpp"

#include <algorithm>
#include <ranges>
#include <vector>

namespace starling::engine {
namespace {

void merge_node(Rank& rank, NodeId node) {
  rank.atlas.merge_children(node);
  if (rank.physics.gravity) rank.forest.merge(node, rank.atlas.tree().children(node));
}

tasks::Task merging(const Rank& rank, std::size_t nodes) {
  return {.kind = "top of the tree",
          .cost = (rank.physics.gravity ? 1000.0F : 60.0F) * static_cast<float>(nodes)};
}

/// Returns the blocks that hold the cells.
std::vector<BlockId> merge_within_blocks(Rank& rank, std::span<const CellId> changed) {
  const std::vector by_block = rank.atlas.by_block(changed);
  std::vector<BlockId> blocks(by_block.size());
  if (blocks.empty()) return blocks;
  rank.scheduler.for_each(
      merging(rank, changed.size() / blocks.size()), blocks.size(), [&](std::size_t i, tasks::WorkerId) {
        blocks[i] = rank.atlas.block_of(by_block[i][0]);
        for (const CellId id : by_block[i]) rank.atlas.mark_changed(id);
        for (const std::vector<NodeId>& level : rank.atlas.tree().above_cells(by_block[i])) {
          for (const NodeId node : level) merge_node(rank, node);
        }
      });
  return blocks;
}

void merge_above(Rank& rank, std::span<const BlockId> blocks) {
  constexpr std::size_t nodes_per_task = 8;
  for (const std::span<const NodeId> level : rank.atlas.tree().above_blocks(blocks)) {
    const std::size_t tasks = (level.size() + nodes_per_task - 1) / nodes_per_task;
    rank.scheduler.for_each(merging(rank, nodes_per_task), tasks, [&](std::size_t task, tasks::WorkerId) {
      for (const NodeId node :
           level | std::views::drop(task * nodes_per_task) | std::views::take(nodes_per_task))
        merge_node(rank, node);
    });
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
  rank.atlas.start_edition();
  if (rank.logbook && !rank.logbook->step.stages.empty()) rank.logbook->step.stages.back().publishes = true;
  std::vector<BlockId> blocks = merge_within_blocks(rank, changed);
  const News all = rank.world.size() > 1 ? swap_blocks(rank, blocks, own) : own;
  merge_above(rank, blocks);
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
