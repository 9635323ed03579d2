#include "engine/charts.hpp"

#include <algorithm>
#include <utility>

#include "base/sort_unique.hpp"
#include "comm/mailbox.hpp"
#include "engine/news.hpp"

namespace starling::engine {
namespace {

/// The nodes that have changed since an edition. The first chart of a block has its shape too.
void pack_chart(Rank& rank, BlockId block, Atlas::Edition since, comm::Writer& writer) {
  const std::span<const NodeId> nodes = rank.atlas.nodes_in(block);
  space::Shape shape;
  std::vector<std::uint32_t> changed;
  for (std::uint32_t i = 0; i < nodes.size(); ++i) {
    if (since == 0) shape.push_back(rank.atlas.tree().is_cell(nodes[i]) ? 0 : 1);
    if (i > 0 && rank.atlas.last_change(nodes[i]) > since) changed.push_back(i);
  }
  writer(shape, changed);
  for (const std::uint32_t i : changed) pack_node(rank, nodes[i], writer);
}

void unpack_chart(Rank& rank, BlockId block, comm::Reader& reader) {
  space::Shape shape;
  std::vector<std::uint32_t> changed;
  reader(shape, changed);
  if (!shape.empty()) {
    rank.atlas.open(block, shape);
    rank.cells.resize(rank.atlas.tree().nodes());
    for (const CellId id : rank.atlas.cells_in(block)) rank.cells[id] = std::make_unique<Cell>();
    if (rank.physics.gravity) rank.forest.follow(rank.atlas.tree());
  }
  for (const std::uint32_t i : changed) unpack_node(rank, rank.atlas.nodes_in(block)[i], reader);
}

/// For each active block, those near it on the other side of this rank's border.
std::vector<std::vector<BlockId>> across_border(const Rank& rank, std::span<const BlockId> active,
                                                const Charts::FindNear& find_near) {
  constexpr std::size_t blocks_per_task = 8;
  const Atlas& atlas = rank.atlas;
  std::vector<std::vector<BlockId>> near(active.size());
  if (rank.world.size() == 1) return near;
  const fmm::Wanted own = [&](NodeId node) { return atlas.is_own(node); };
  const fmm::Wanted foreign = [&](NodeId node) { return atlas.is_foreign(node); };
  rank.scheduler.for_each({.kind = "plan", .cost = 15e3},
                          (active.size() + blocks_per_task - 1) / blocks_per_task,
                          [&](std::size_t task, tasks::WorkerId) {
                            const std::size_t end = std::min((task + 1) * blocks_per_task, active.size());
                            for (std::size_t i = task * blocks_per_task; i < end; ++i)
                              near[i] = find_near(active[i], atlas.is_own(active[i]) ? foreign : own);
                          });
  return near;
}

}  // namespace

std::vector<CellId> Charts::update(Rank& rank, const IsActive& is_active, const FindNear& find_near) {
  const Atlas& atlas = rank.atlas;
  const std::vector<BlockId> active =
      atlas.tree().find_blocks([&](NodeId node) { return is_active(atlas[node]); });
  const std::vector<std::vector<BlockId>> near = across_border(rank, active, find_near);

  ByPeer outgoing, incoming;
  for (std::size_t i = 0; i < active.size(); ++i) {
    for (const BlockId other : near[i]) {
      const auto [own, foreign] =
          atlas.is_own(other) ? std::pair(other, active[i]) : std::pair(active[i], other);
      outgoing[atlas.owner(foreign)].push_back(own);
      incoming[atlas.owner(foreign)].push_back(foreign);
    }
  }
  const auto keep_outdated = [&](std::vector<BlockId>& blocks, int reader) {
    sort_unique(blocks);
    std::erase_if(blocks, [&](BlockId block) {
      return atlas.tree().is_cell(block) || known_[{reader, block}] == atlas.last_change(block);
    });
  };
  for (auto& [peer, blocks] : outgoing) keep_outdated(blocks, peer);
  for (auto& [peer, blocks] : incoming) keep_outdated(blocks, rank.world.rank());
  for (ByPeer* lists : {&outgoing, &incoming})
    std::erase_if(*lists, [](const auto& list) { return list.second.empty(); });
  if (!outgoing.empty() || !incoming.empty()) swap(rank, outgoing, incoming);

  std::vector<CellId> cells;
  for (std::size_t i = 0; i < active.size(); ++i) {
    if (!atlas.is_own(active[i]) && near[i].empty()) continue;
    atlas.tree().walk(active[i], [&](NodeId node) {
      if (!is_active(atlas[node])) return false;
      if (atlas.tree().is_cell(node)) cells.push_back(node);
      return true;
    });
  }
  std::ranges::sort(cells);
  return cells;
}

void Charts::swap(Rank& rank, const ByPeer& outgoing, const ByPeer& incoming) {
  tasks::Graph graph;
  comm::Mailbox mailbox(rank.world, graph);
  for (const auto& [peer, blocks] : outgoing) {
    mailbox.send(peer, [&, peer = peer, blocks = std::span(blocks)](comm::Bytes& bytes) {
      comm::Writer writer(bytes);
      for (const BlockId block : blocks)
        pack_chart(rank, block, std::exchange(known_.at({peer, block}), rank.atlas.last_change(block)),
                   writer);
      rank.count_message(bytes);
    });
  }
  std::map<int, comm::Bytes> arrived;
  for (const auto& [peer, blocks] : incoming) {
    mailbox.receive(peer, [&kept = arrived[peer]](std::span<const std::byte> bytes) {
      kept.assign(bytes.begin(), bytes.end());
    });
  }
  rank.scheduler.run(graph, &mailbox);

  for (const auto& [peer, blocks] : incoming) {
    comm::Reader reader(arrived[peer]);
    for (const BlockId block : blocks) {
      unpack_chart(rank, block, reader);
      known_.at({rank.world.rank(), block}) = rank.atlas.last_change(block);
    }
  }
}

}  // namespace starling::engine
