#include "engine/news.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

namespace starling::engine {
namespace {

void merge_node(Rank& rank, NodeId node) {
  rank.atlas.merge_children(node);
  rank.atlas.mark_changed(node);
  if (rank.physics.gravity) rank.forest.merge(node, rank.atlas.tree().children(node));
}

tasks::Task merging(const Rank& rank, std::size_t nodes) {
  return {.kind = "top of the tree",
          .cost = (rank.physics.gravity ? 1000.0F : 60.0F) * static_cast<float>(nodes)};
}

void merge_marked(Rank& rank, NodeId node) {
  if (rank.atlas.tree().is_cell(node) || !rank.atlas.has_just_changed(node)) return;
  for (const NodeId child : rank.atlas.tree().children(node)) merge_marked(rank, child);
  merge_node(rank, node);
}

/// Returns the blocks that hold the cells.
std::vector<BlockId> merge_within_blocks(Rank& rank, std::span<const CellId> changed) {
  Atlas& atlas = rank.atlas;
  const std::vector by_block = atlas.by_block(changed);
  std::vector<BlockId> blocks(by_block.size());
  if (blocks.empty()) return blocks;
  rank.scheduler.for_each(merging(rank, changed.size() / blocks.size()), blocks.size(),
                          [&](std::size_t i, tasks::WorkerId) {
                            atlas.mark_changed(blocks[i] = atlas.block_of(by_block[i][0]));
                            for (NodeId node : by_block[i]) {
                              for (; !atlas.has_just_changed(node); node = atlas.tree().parent(node))
                                atlas.mark_changed(node);
                            }
                            merge_marked(rank, blocks[i]);
                          });
  return blocks;
}

// A job climbs from each block. Where two meet, the later one merges the node and goes on.
void merge_above(Rank& rank, std::span<const BlockId> blocks) {
  const space::CellTree& tree = rank.atlas.tree();
  std::vector<std::uint8_t> climbers(tree.root() + 1);
  for (NodeId node : blocks) {
    while (node != tree.root() && ++climbers[tree.parent(node)] == 1) node = tree.parent(node);
  }
  rank.scheduler.for_each(merging(rank, 1), blocks.size(), [&](std::size_t i, tasks::WorkerId) {
    for (NodeId node = blocks[i]; node != tree.root() && --std::atomic_ref(climbers[tree.parent(node)]) == 0;)
      merge_node(rank, node = tree.parent(node));
  });
}

void pack_node(Rank& rank, NodeId node, comm::Writer& writer) {
  writer(rank.atlas[node]);
  if (rank.physics.gravity) rank.forest.list_node(node, writer);
}

void unpack_node(Rank& rank, NodeId node, comm::Reader& reader) {
  Summary summary;
  reader(summary);
  rank.atlas.set(node, summary);
  rank.atlas.mark_changed(node);
  if (rank.physics.gravity) rank.forest.list_node(node, reader);
}

/// Adds the other ranks' blocks to `blocks`, and returns the news of all.
News swap_blocks(Rank& rank, std::vector<BlockId>& blocks, const News& own) {
  comm::Bytes mine;
  if (!blocks.empty() || own.requests != 0 || own.effort.seconds > 0) {
    mine.reserve(sizeof own + blocks.size() * 2 * sizeof(Summary));
    comm::Writer writer(mine);
    writer(own, blocks);
    for (const BlockId block : blocks) pack_node(rank, block, writer);
  }

  struct Parcel {
    comm::Reader nodes;
    std::vector<BlockId> blocks{};
  };
  const comm::World::Gathered gathered = rank.world.gather_parts(mine);
  std::vector<Parcel> parcels;
  News all;
  blocks.clear();
  for (const std::span<const std::byte> part : gathered.parts) {
    News news;
    Parcel& parcel = parcels.emplace_back(comm::Reader(part));
    parcel.nodes(news, parcel.blocks);
    all += news;
    blocks.insert(blocks.end(), parcel.blocks.begin(), parcel.blocks.end());
  }
  if (parcels.empty()) return all;
  const tasks::Task each{
      .kind = "top of the tree",
      .cost = 100 * static_cast<float>(blocks.size()) / static_cast<float>(parcels.size())};
  rank.scheduler.for_each(each, parcels.size(), [&](std::size_t i, tasks::WorkerId) {
    for (const BlockId block : parcels[i].blocks) unpack_node(rank, block, parcels[i].nodes);
  });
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

}  // namespace starling::engine
