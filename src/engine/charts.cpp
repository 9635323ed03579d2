#include "engine/charts.hpp"

#include <algorithm>
#include <atomic>
#include <ranges>
#include <utility>

#include "comm/mailbox.hpp"
#include "engine/field.hpp"

namespace starling::engine {
namespace {

/// Only a block's first chart of a kind has one.
space::Shape shape_of(const Atlas& atlas, BlockId block, Atlas::Edition since) {
  space::Shape shape;
  if (since > 0) return shape;
  for (const NodeId node : atlas.nodes_in(block)) shape.push_back(atlas.tree().is_cell(node) ? 0 : 1);
  return shape;
}

std::vector<CellId> active_cells(const Rank& rank, std::span<const BlockId> blocks,
                                 const Charts::IsActive& is_active) {
  const space::CellTree& tree = rank.atlas.tree();
  return rank.scheduler.collect<CellId>({.kind = "plan", .cost = 1e3}, blocks.size(),
                                        [&](std::size_t i, std::vector<CellId>& cells) {
                                          tree.walk(blocks[i], [&](NodeId node) {
                                            if (!is_active(rank.atlas[node])) return false;
                                            if (tree.is_cell(node)) cells.push_back(node);
                                            return true;
                                          });
                                        });
}

}  // namespace

Charts::Charts(const Rank& rank) : known_(rank.atlas.tree().blocks()) {
  for (BlockId block = 0; block < known_.size(); ++block)
    known_[block].resize(rank.atlas.is_own(block) ? rank.world.size() : 1);
}

void Charts::note(const Atlas& atlas, BlockId block, Kind kind, int peer, std::vector<Need>& needs) {
  if (atlas.tree().is_cell(block)) return;
  const std::atomic_ref known(known_[block][atlas.is_own(block) ? peer : 0][static_cast<std::size_t>(kind)]);
  const Atlas::Edition latest = atlas.last_change(block);
  if (known == latest) return;
  if (const Atlas::Edition since = known.exchange(latest); since != latest)
    needs.push_back({peer, block, kind, since});
}

Charts::Survey Charts::update(Rank& rank, const IsActive& is_active, const FindNear& find_near) {
  const Atlas& atlas = rank.atlas;
  std::vector<BlockId> blocks = atlas.tree().find_blocks([&](NodeId node) { return is_active(atlas[node]); });
  if (rank.world.size() == 1) return {active_cells(rank, blocks, is_active), {}};

  struct Found {
    std::vector<Need> needs;
    Peers peers;
  };
  const fmm::Wanted own = [&](NodeId node) { return atlas.is_own(node); };
  const fmm::Wanted foreign = [&](NodeId node) { return atlas.is_foreign(node); };
  const std::vector by_worker = rank.scheduler.tally<Found>(
      {.kind = "plan", .cost = 3e3}, blocks.size(), [&](std::size_t i, Found& found) {
        const bool is_own = atlas.is_own(blocks[i]);
        const auto peer_for = [&](BlockId other) { return atlas.owner(is_own ? other : blocks[i]); };
        const Near near = find_near(blocks[i], is_own ? foreign : own);
        for (const auto& [others, kind] :
             {std::pair(&near.opened, Kind::multipoles), {&near.reached, Kind::summaries}}) {
          for (const BlockId other : *others) {
            (is_own ? found.peers.asked : found.peers.asking).insert(peer_for(other));
            note(atlas, other, kind, peer_for(other), found.needs);
          }
        }
        for (const BlockId other : near.reached)
          note(atlas, blocks[i], Kind::summaries, peer_for(other), found.needs);
      });

  Peers peers;
  ByPeer outgoing, incoming;
  for (const auto& [needs, some] : by_worker) {
    peers.asked.insert(some.asked.begin(), some.asked.end());
    peers.asking.insert(some.asking.begin(), some.asking.end());
    for (const Need& need : needs)
      (atlas.is_own(need.block) ? outgoing : incoming)[need.peer].push_back(need);
  }
  if (!outgoing.empty() || !incoming.empty()) swap(rank, outgoing, incoming);
  std::erase_if(blocks, foreign);
  return {active_cells(rank, blocks, is_active), std::move(peers)};
}

std::vector<std::span<const Charts::Need>> Charts::bundle(const Atlas& atlas, ByPeer& needs) {
  std::vector<std::span<const Need>> bundles;
  for (auto& [peer, all] : needs) {
    std::ranges::sort(all);
    for (auto end = all.begin(); end != all.end();) {
      const auto first = end;
      for (std::size_t cells = 0; end != all.end() && cells < cells_per_chart_message; ++end)
        cells += atlas.cells_under(end->block);
      bundles.emplace_back(first, end);
    }
  }
  return bundles;
}

// The summaries above the cells are quicker to merge again than to send.
void Charts::pack(Rank& rank, const Need& need, comm::Writer& writer) {
  const Atlas& atlas = rank.atlas;
  const std::span<const NodeId> nodes = atlas.nodes_in(need.block);
  const auto is_new = [&](NodeId node) {
    if (need.kind == Kind::multipoles) return atlas.last_change(node) > need.since;
    return atlas.tree().is_cell(node) && atlas.last_measure(node) > need.since;
  };
  std::vector<std::uint32_t> changed;
  for (std::uint32_t i = 1; i < nodes.size(); ++i) {
    if (is_new(nodes[i])) changed.push_back(i);
  }
  writer(changed);
  for (const std::uint32_t i : changed) {
    if (need.kind == Kind::multipoles) {
      rank.forest.list_node(nodes[i], writer);
    } else {
      writer(atlas[nodes[i]]);
    }
  }
}

void Charts::unpack(Rank& rank, const Need& need, comm::Reader& reader) {
  Atlas& atlas = rank.atlas;
  const std::span<const NodeId> nodes = atlas.nodes_in(need.block);
  std::vector<std::uint32_t> changed;
  reader(changed);
  if (need.kind == Kind::multipoles) {
    for (const std::uint32_t i : changed) {
      rank.forest.list_node(nodes[i], reader);
      atlas.mark_changed(nodes[i]);
    }
    return;
  }
  for (Summary summary; const std::uint32_t i : changed) {
    reader(summary);
    atlas.set(nodes[i], summary);
    if (!rank.cells[nodes[i]]) rank.cells[nodes[i]] = std::make_unique<Cell>();
  }
  if (changed.empty()) return;
  for (const NodeId node : nodes.subspan(1) | std::views::reverse) {
    if (!atlas.tree().is_cell(node)) atlas.merge_children(node);
  }
}

void Charts::swap(Rank& rank, ByPeer& outgoing, ByPeer& incoming) {
  tasks::Graph graph;
  comm::Mailbox mailbox(rank.world, graph);
  for (const std::span<const Need> needs : bundle(rank.atlas, outgoing)) {
    mailbox.send(needs[0].peer, [&rank, needs](comm::Bytes& bytes) {
      comm::Writer writer(bytes);
      for (const Need& need : needs) writer(shape_of(rank.atlas, need.block, need.since));
      for (const Need& need : needs) pack(rank, need, writer);
      rank.count_message(bytes);
    });
  }
  struct Arrival {
    std::span<const Need> needs;
    comm::Bytes bytes{};
    comm::Reader reader{{}};
  };
  std::vector<Arrival> arrivals;
  for (const std::span<const Need> needs : bundle(rank.atlas, incoming)) arrivals.push_back({needs});
  for (Arrival& arrival : arrivals) {
    mailbox.receive(arrival.needs[0].peer, [&arrival](std::span<const std::byte> bytes) {
      arrival.bytes.assign(bytes.begin(), bytes.end());
      arrival.reader = comm::Reader(arrival.bytes);
    });
  }
  rank.scheduler.run(graph, &mailbox);

  // The tree grows on one thread.
  for (space::Shape shape; Arrival & arrival : arrivals) {
    for (const Need& need : arrival.needs) {
      arrival.reader(shape);
      if (rank.atlas.nodes_in(need.block).empty()) rank.atlas.open(need.block, shape);
    }
  }
  rank.cells.resize(rank.atlas.tree().nodes());
  if (rank.physics.gravity) rank.forest.follow(rank.atlas.tree());
  rank.scheduler.for_each({.kind = "plan", .cost = 10e3}, arrivals.size(),
                          [&](std::size_t i, tasks::WorkerId) {
                            for (const Need& need : arrivals[i].needs) unpack(rank, need, arrivals[i].reader);
                          });
}

}  // namespace starling::engine
