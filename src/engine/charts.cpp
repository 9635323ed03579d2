#include "engine/charts.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <ranges>
#include <utility>

#include "engine/field.hpp"

namespace starling::engine {
namespace {

space::Shape shape_of(const Atlas& atlas, BlockId block) {
  space::Shape shape;
  for (const NodeId node : atlas.nodes_in(block)) shape.push_back(atlas.tree().is_cell(node) ? 0 : 1);
  return shape;
}

/// With every active one among them. In a large step, it would take one thread long to find just those.
std::vector<BlockId> candidates(const Atlas& atlas, const Charts::IsActive& is_active) {
  constexpr std::uint64_t updates_per_block = 50;
  if (atlas.whole().due.updates < updates_per_block * atlas.tree().blocks())
    return atlas.tree().find_blocks([&](NodeId node) { return is_active(atlas[node]); });
  std::vector<BlockId> all(atlas.tree().blocks());
  std::iota(all.begin(), all.end(), 0);
  return all;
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

Charts::Charts(const Rank& rank)
    : known_here_(rank.atlas.tree().blocks()), peers_(rank.world.size()), own_place_(known_here_.size()) {
  for (std::uint32_t place = 0; const BlockId block : rank.atlas.own_blocks()) own_place_[block] = place++;
}

Charts::Known& Charts::known_to(const Atlas& atlas, int peer) {
  Known& known = peers_[peer].known;
  std::call_once(peers_[peer].met, [&] { known.resize(atlas.own_blocks().size()); });
  return known;
}

void Charts::note(const Atlas& atlas, BlockId block, Kind kind, int peer, std::vector<Need>& needs) {
  if (atlas.tree().is_cell(block)) return;
  auto& by_kind = atlas.is_own(block) ? known_to(atlas, peer)[own_place_[block]] : known_here_[block];
  const std::atomic_ref known(by_kind[static_cast<std::size_t>(kind)]);
  const Atlas::Edition latest = atlas.last_change(block);
  if (known == latest) return;
  if (const Atlas::Edition since = known.exchange(latest); since != latest)
    needs.push_back({peer, block, kind, since});
}

Charts::Survey Charts::update(Rank& rank, comm::Post& post, const IsActive& is_active,
                              const FindNear& find_near) {
  const Atlas& atlas = rank.atlas;
  std::vector<BlockId> blocks = candidates(atlas, is_active);
  if (rank.world.size() == 1) return {active_cells(rank, blocks, is_active), {}};

  std::vector<std::atomic<bool>> is_asked(rank.world.size()), is_asking(rank.world.size());
  const fmm::Wanted own = [&](NodeId node) { return atlas.is_own(node); };
  const fmm::Wanted foreign = [&](NodeId node) { return atlas.is_foreign(node); };
  const std::vector by_worker = rank.scheduler.tally<std::vector<Need>>(
      {.kind = "plan", .cost = 3e3}, blocks.size(), [&](std::size_t i, std::vector<Need>& needs) {
        if (!is_active(atlas[blocks[i]])) return;
        const bool is_own = atlas.is_own(blocks[i]);
        const auto peer_for = [&](BlockId other) { return atlas.owner(is_own ? other : blocks[i]); };
        const Near near = find_near(blocks[i], is_own ? foreign : own);
        for (const auto& [others, kind] :
             {std::pair(&near.opened, Kind::multipoles), {&near.reached, Kind::summaries}}) {
          for (const BlockId other : *others) {
            if (std::atomic<bool>& is_peer = (is_own ? is_asked : is_asking)[peer_for(other)]; !is_peer)
              is_peer = true;
            note(atlas, other, kind, peer_for(other), needs);
          }
        }
        for (const BlockId other : near.reached)
          note(atlas, blocks[i], Kind::summaries, peer_for(other), needs);
      });

  Peers peers;
  for (int peer = 0; peer < rank.world.size(); ++peer) {
    if (is_asked[peer]) peers.asked.insert(peer);
    if (is_asking[peer]) peers.asking.insert(peer);
  }
  std::vector<Need> outgoing, incoming;
  for (const Need& need : by_worker | std::views::join)
    (atlas.is_own(need.block) ? outgoing : incoming).push_back(need);
  if (!outgoing.empty() || !incoming.empty()) swap(rank, post, outgoing, incoming);
  std::erase_if(blocks, foreign);
  return {active_cells(rank, blocks, is_active), std::move(peers)};
}

// Both kinds of a block's charts go in one message, since either may open it.
std::vector<std::span<const Charts::Need>> Charts::bundle(const Atlas& atlas, std::span<Need> needs) {
  std::ranges::sort(needs);
  std::vector<std::span<const Need>> bundles;
  for (std::size_t first = 0, cells = 0, i = 1; i <= needs.size(); ++i) {
    const Need& last = needs[i - 1];
    cells += atlas.cells_under(last.block);
    const bool goes_on = i < needs.size() && needs[i].peer == last.peer &&
                         (cells < cells_per_chart_message || needs[i].block == last.block);
    if (goes_on) continue;
    bundles.emplace_back(needs.subspan(first, i - first));
    first = i;
    cells = 0;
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
  if (need.since == 0) writer(shape_of(atlas, need.block));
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
  space::Shape shape;
  if (need.since == 0) reader(shape);
  if (atlas.nodes_in(need.block).empty()) atlas.open(need.block, shape);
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

void Charts::swap(Rank& rank, comm::Post& post, std::span<Need> outgoing, std::span<Need> incoming) {
  for (const Need& need : incoming) rank.atlas.make_room(need.block);
  rank.cells.resize(rank.atlas.tree().nodes());
  if (rank.physics.gravity) rank.forest.follow(rank.atlas.tree());

  post.clear();
  const std::vector leaving = bundle(rank.atlas, outgoing), arriving = bundle(rank.atlas, incoming);
  for (const std::span<const Need>& needs : leaving) {
    post.mailbox.send(needs[0].peer, [&](comm::Bytes& bytes) {
      comm::Writer writer(bytes);
      for (const Need& need : needs) pack(rank, need, writer);
      rank.count_message(bytes);
    });
  }
  for (const std::span<const Need>& needs : arriving) {
    post.mailbox.receive(needs[0].peer, [&](std::span<const std::byte> bytes) {
      comm::Reader reader(bytes);
      for (const Need& need : needs) unpack(rank, need, reader);
    });
  }
  rank.scheduler.run(post.graph, &post.mailbox);
}

}  // namespace starling::engine
