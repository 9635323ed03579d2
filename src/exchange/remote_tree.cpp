#include "exchange/remote_tree.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <ranges>
#include <utility>

#include "exchange/bundles.hpp"

namespace starling::engine {
namespace {

space::Shape shape_of(const GlobalTree& tree, TopLeafId top_leaf) {
  space::Shape shape;
  for (const NodeId node : tree.nodes_in(top_leaf)) shape.push_back(tree.topology().is_cell(node) ? 0 : 1);
  return shape;
}

/// With every active one among them. In a large step, it would take one thread long to find just those.
std::vector<TopLeafId> candidates(const GlobalTree& tree, const RemoteTree::IsActive& is_active) {
  constexpr std::uint64_t updates_per_top_leaf = 50;
  if (tree.whole().due.updates < updates_per_top_leaf * tree.topology().top_leaves())
    return tree.topology().find_top_leaves([&](NodeId node) { return is_active(tree[node]); });
  std::vector<TopLeafId> all(tree.topology().top_leaves());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::vector<CellId> active_cells(const Runtime& runtime, const Domain& domain,
                                 std::span<const TopLeafId> top_leaves,
                                 const RemoteTree::IsActive& is_active) {
  const space::CellTree& topology = domain.tree.topology();
  return runtime.scheduler.collect<CellId>({.kind = "plan", .cost = 1e3}, top_leaves.size(),
                                           [&](std::size_t i, std::vector<CellId>& cells) {
                                             topology.walk(top_leaves[i], [&](NodeId node) {
                                               if (!is_active(domain.tree[node])) return false;
                                               if (topology.is_cell(node)) cells.push_back(node);
                                               return true;
                                             });
                                           });
}

}  // namespace

RemoteTree::RemoteTree(const Runtime& runtime, const Domain& domain)
    : known_here_(domain.tree.topology().top_leaves()),
      peers_(runtime.world.size()),
      own_place_(known_here_.size()) {
  for (std::uint32_t place = 0; const TopLeafId top_leaf : domain.tree.own_top_leaves())
    own_place_[top_leaf] = place++;
}

RemoteTree::Known& RemoteTree::known_to(const GlobalTree& tree, int peer) {
  Known& known = peers_[peer].known;
  std::call_once(peers_[peer].met, [&] { known.resize(tree.own_top_leaves().size()); });
  return known;
}

void RemoteTree::note(const GlobalTree& tree, TopLeafId top_leaf, Kind kind, int peer,
                      std::vector<Need>& needs) {
  if (tree.topology().is_cell(top_leaf)) return;
  auto& by_kind = tree.is_own(top_leaf) ? known_to(tree, peer)[own_place_[top_leaf]] : known_here_[top_leaf];
  const std::atomic_ref known(by_kind[static_cast<std::size_t>(kind)]);
  const GlobalTree::Version latest = tree.last_change(top_leaf);
  if (known == latest) return;
  if (const GlobalTree::Version since = known.exchange(latest); since != latest)
    needs.push_back({peer, top_leaf, kind, since});
}

RemoteTree::Survey RemoteTree::update(const Runtime& runtime, Domain& domain, const StepContext& now,
                                      comm::Post& post, const IsActive& is_active,
                                      const FindNear& find_near) {
  const GlobalTree& tree = domain.tree;
  std::vector<TopLeafId> top_leaves = candidates(tree, is_active);
  if (runtime.world.size() == 1) return {active_cells(runtime, domain, top_leaves, is_active), {}};

  std::vector<std::atomic<bool>> is_asked(runtime.world.size()), is_asking(runtime.world.size());
  const fmm::Wanted own = [&](NodeId node) { return tree.is_own(node); };
  const fmm::Wanted foreign = [&](NodeId node) { return tree.is_foreign(node); };
  const std::vector by_worker = runtime.scheduler.tally<std::vector<Need>>(
      {.kind = "plan", .cost = 3e3}, top_leaves.size(), [&](std::size_t i, std::vector<Need>& needs) {
        if (!is_active(tree[top_leaves[i]])) return;
        const bool is_own = tree.is_own(top_leaves[i]);
        const auto peer_for = [&](TopLeafId other) { return tree.owner(is_own ? other : top_leaves[i]); };
        const Near near = find_near(top_leaves[i], is_own ? foreign : own);
        for (const auto& [others, kind] :
             {std::pair(&near.opened, Kind::multipoles), {&near.reached, Kind::summaries}}) {
          for (const TopLeafId other : *others) {
            if (std::atomic<bool>& is_peer = (is_own ? is_asked : is_asking)[peer_for(other)]; !is_peer)
              is_peer = true;
            note(tree, other, kind, peer_for(other), needs);
          }
        }
        for (const TopLeafId other : near.reached)
          note(tree, top_leaves[i], Kind::summaries, peer_for(other), needs);
      });

  Peers peers;
  for (int peer = 0; peer < runtime.world.size(); ++peer) {
    if (is_asked[peer]) peers.asked.insert(peer);
    if (is_asking[peer]) peers.asking.insert(peer);
  }
  std::vector<Need> outgoing, incoming;
  for (const Need& need : by_worker | std::views::join)
    (tree.is_own(need.top_leaf) ? outgoing : incoming).push_back(need);
  if (!outgoing.empty() || !incoming.empty()) swap(runtime, domain, now, post, outgoing, incoming);
  std::erase_if(top_leaves, foreign);
  return {active_cells(runtime, domain, top_leaves, is_active), std::move(peers)};
}

// Both kinds of a top leaf's subtree go in one message, since either may open it.
std::vector<std::span<const RemoteTree::Need>> RemoteTree::bundle(const GlobalTree& tree,
                                                                  std::span<Need> needs) {
  std::ranges::sort(needs);
  return bundle_top_leaves(
      std::span<const Need>(needs), [](const Need& need) { return need.peer; },
      [](const Need& need) { return need.top_leaf; },
      [&](const Need& need) { return tree.cells_under(need.top_leaf); });
}

// The summaries above the cells are quicker to merge again than to send.
void RemoteTree::pack(Domain& domain, const Need& need, comm::Writer& writer) {
  const GlobalTree& tree = domain.tree;
  const std::span<const NodeId> nodes = tree.nodes_in(need.top_leaf);
  const auto is_new = [&](NodeId node) {
    if (need.kind == Kind::multipoles) return tree.last_change(node) > need.since;
    return tree.topology().is_cell(node) && tree.last_measure(node) > need.since;
  };
  std::vector<std::uint32_t> changed;
  for (std::uint32_t i = 1; i < nodes.size(); ++i) {
    if (is_new(nodes[i])) changed.push_back(i);
  }
  if (need.since == 0) writer(shape_of(tree, need.top_leaf));
  writer(changed);
  for (const std::uint32_t i : changed) {
    if (need.kind == Kind::multipoles) {
      domain.forest.list_node(nodes[i], writer);
    } else {
      writer(tree[nodes[i]]);
    }
  }
}

void RemoteTree::unpack(Domain& domain, const Need& need, comm::Reader& reader) {
  GlobalTree& tree = domain.tree;
  space::Shape shape;
  if (need.since == 0) reader(shape);
  if (tree.nodes_in(need.top_leaf).empty()) tree.open(need.top_leaf, shape);
  const std::span<const NodeId> nodes = tree.nodes_in(need.top_leaf);
  std::vector<std::uint32_t> changed;
  reader(changed);
  if (need.kind == Kind::multipoles) {
    for (const std::uint32_t i : changed) {
      domain.forest.list_node(nodes[i], reader);
      tree.mark_changed(nodes[i]);
    }
    return;
  }
  for (Summary summary; const std::uint32_t i : changed) {
    reader(summary);
    tree.set(nodes[i], summary);
  }
  if (changed.empty()) return;
  for (const NodeId node : nodes.subspan(1) | std::views::reverse) {
    if (!tree.topology().is_cell(node)) tree.merge_children(node);
  }
}

void RemoteTree::swap(const Runtime& runtime, Domain& domain, const StepContext& now, comm::Post& post,
                      std::span<Need> outgoing, std::span<Need> incoming) {
  for (const Need& need : incoming) domain.tree.make_room(need.top_leaf);
  if (now.physics.gravity) domain.forest.follow(domain.tree.topology());

  post.clear();
  const std::vector leaving = bundle(domain.tree, outgoing), arriving = bundle(domain.tree, incoming);
  for (const std::span<const Need>& needs : leaving) {
    post.mailbox.send(needs[0].peer, [&](comm::Bytes& bytes) {
      comm::Writer writer(bytes);
      for (const Need& need : needs) pack(domain, need, writer);
      runtime.count_message(bytes);
    });
  }
  for (const std::span<const Need>& needs : arriving) {
    post.mailbox.receive(needs[0].peer, [&](std::span<const std::byte> bytes) {
      comm::Reader reader(bytes);
      for (const Need& need : needs) unpack(domain, need, reader);
    });
  }
  runtime.scheduler.run(post.graph, &post.mailbox);
}

}  // namespace starling::engine
