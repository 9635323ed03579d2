#include "physics/gravity/forest.hpp"

#include <utility>

#include "physics/gravity/upward.hpp"

namespace starling::fmm {
namespace {

/// The nodes at one depth differ by at most one chunk, so the leaves lie at one depth or at two.
NodeId count_nodes(std::uint32_t particles) {
  static_assert(leaf_size == 2 * space::chunk_size);
  const std::uint32_t chunks = (particles + space::chunk_size - 1) / space::chunk_size;
  if (chunks <= 2) return 1;
  const std::uint32_t abreast = std::bit_floor(chunks / 2),
                      too_full = std::min(chunks - 2 * abreast, abreast);
  return 2 * (abreast + too_full) - 1;
}

/// Times the nodes of a new tree: room for the subtrees of other ranks, since making more moves every
/// subtree.
constexpr NodeId ample = 8;

}  // namespace

void Forest::reset(const space::CellTree& tree, std::size_t particles) {
  subtrees_.clear();
  top_ = ample * tree.nodes();
  // Rounded up, so that the next tree seldom needs other memory.
  const std::size_t room = std::bit_ceil(top_ + 6 * particles / leaf_size);
  const auto start = [&](auto& all) {
    all.clear();
    all.reserve(room);
    all.resize(top_);
  };
  start(nodes_);
  start(moments_);
  start(links_);
  subtrees_.reserve(top_);
  follow(tree);
}

void Forest::follow(const space::CellTree& tree) {
  subtrees_.resize(tree.nodes());
  sources_.grow_to(tree.nodes());
  if (tree.nodes() <= top_) return;

  const NodeId added = ample * tree.nodes() - top_;
  nodes_.insert(nodes_.begin() + top_, added, {});
  moments_.insert(moments_.begin() + top_, added, {});
  links_.resize(nodes_.size());
  top_ += added;
  for (space::CellId cell = 0; cell < subtrees_.size(); ++cell) {
    Subtree& subtree = subtrees_[cell];
    if (subtree.end == 0) continue;
    subtree.root += added;
    subtree.end += added;
    if (std::exchange(subtree.is_linked, false)) link_once(cell);
  }
}

void Forest::plant(space::CellId cell, std::uint32_t count) {
  if (subtrees_[cell].end != 0) return;
  const auto root = static_cast<NodeId>(nodes_.size());
  const NodeId end = root + count_nodes(count);
  subtrees_[cell] = {.root = root, .end = end, .count = count};
  nodes_.resize(end);
  moments_.resize(end);
  links_.resize(end);
}

void Forest::link_once(space::CellId cell) {
  Subtree& subtree = subtrees_[cell];
  if (subtree.is_linked) return;
  subtree.is_linked = true;
  NodeId next = subtree.root;
  links_[cell] = links_[link_nodes(cell, {0, subtree.count}, next)];
}

NodeId Forest::link_nodes(space::CellId cell, space::Range range, NodeId& next) {
  const NodeId id = next++;
  Link link{cell, range.begin};
  if (range.size() > leaf_size)
    link = {link_nodes(cell, range.lower(), next), link_nodes(cell, range.upper(), next)};
  links_[id] = link;
  return id;
}

void Forest::build(space::CellId cell) {
  link_once(cell);
  const Subtree& subtree = subtrees_[cell];
  build_node(sources_[cell], subtree.root, {0, subtree.count});
  nodes_[cell] = nodes_[subtree.root];
  if (has_moments(cell)) moments_[cell] = moments_[subtree.root];
}

void Forest::build_node(const Sources& sources, NodeId id, space::Range range) {
  Node& node = nodes_[id];
  if (range.size() <= leaf_size) {
    node = leaf_node(sources, range);
    if (node.radius > widest_) return;
    node.size = size_of(sources, range, node);
    moments_[id] = leaf_moments(sources, range, node);
    return;
  }
  const auto [first, second] = links_[id];
  build_node(sources, first, range.lower());
  build_node(sources, second, range.upper());
  node = parent_node(nodes_[first], nodes_[second]);
  if (has_moments(first) && has_moments(second)) node.radius = radius_of(sources, range, node);
  if (add_children(id, {first, second})) node.size = size_of(sources, range, node);
}

void Forest::discard(std::span<const space::CellId> cells, void (*release)(std::span<std::byte>)) {
  std::vector<space::Range> runs;  // One subtree seldom covers a page.
  for (const space::CellId cell : cells) {
    const Subtree& subtree = subtrees_[cell];
    forget_sources(cell);
    if (runs.empty() || runs.back().end != subtree.root) runs.push_back({subtree.root, subtree.root});
    runs.back().end = subtree.end;
  }
  for (const space::Range run : runs) {
    release(std::as_writable_bytes(std::span(nodes_).subspan(run.begin, run.size())));
    release(std::as_writable_bytes(std::span(moments_).subspan(run.begin, run.size())));
  }
}

void Forest::merge(NodeId id, const std::array<NodeId, 2>& children) {
  nodes_[id] = parent_node(nodes_[children[0]], nodes_[children[1]]);
  add_children(id, children);
}

bool Forest::add_children(NodeId id, const std::array<NodeId, 2>& children) {
  if (nodes_[id].radius > widest_ || !has_moments(children[0]) || !has_moments(children[1])) {
    nodes_[id].size = boundless;
    return false;
  }
  moments_[id] = {};
  for (const NodeId child : children) add_moments(nodes_[child], moments_[child], nodes_[id], moments_[id]);
  return true;
}

}  // namespace starling::fmm
