#include "fmm/forest.hpp"

#include "fmm/upward.hpp"

namespace starling::fmm {

void Forest::reset(const space::CellTree& tree, std::size_t particles) {
  nodes_.clear();
  moments_.clear();
  links_.clear();
  cells_.clear();
  top_ = 0;
  // Rounded up, so that the next tree seldom needs other memory. What is not touched costs nothing.
  nodes_.reserve(std::bit_ceil(2 * std::size_t{tree.nodes()} + 4 * particles / leaf_size));
  moments_.reserve(nodes_.capacity());
  follow(tree);
}

void Forest::follow(const space::CellTree& tree) {
  cells_.resize(tree.nodes());
  if (tree.nodes() <= top_) return;

  const NodeId added = 2 * tree.nodes() - top_;
  nodes_.insert(nodes_.begin() + top_, added, {});
  moments_.insert(moments_.begin() + top_, added, {});
  links_.resize(nodes_.size());
  top_ += added;
  for (space::CellId cell = 0; cell < cells_.size(); ++cell) {
    if (cells_[cell].end == 0) continue;
    cells_[cell].root += added;
    link_subtree(cell);
  }
}

void Forest::plant(space::CellId cell, std::uint32_t count) {
  Subtree& subtree = cells_[cell];
  if (subtree.end != 0) return;
  subtree.root = static_cast<NodeId>(links_.size());
  subtree.count = count;
  link_subtree(cell);
  nodes_.resize(subtree.end);
  moments_.resize(subtree.end);
}

void Forest::link_subtree(space::CellId cell) {
  Subtree& subtree = cells_[cell];
  subtree.end = subtree.root;
  link_nodes(cell, {0, subtree.count}, subtree.end);
  links_[cell] = links_[subtree.root];
}

NodeId Forest::link_nodes(space::CellId cell, space::Range range, NodeId& next) {
  const NodeId id = next++;
  if (id == links_.size()) links_.emplace_back();
  Link link{cell, range.begin};
  if (range.size() > leaf_size)
    link = {link_nodes(cell, range.lower(), next), link_nodes(cell, range.upper(), next)};
  links_[id] = link;
  return id;
}

void Forest::build(space::CellId cell) {
  const Subtree& subtree = cells_[cell];
  build_node(subtree.sources, subtree.root, {0, subtree.count});
  nodes_[cell] = nodes_[subtree.root];
  moments_[cell] = moments_[subtree.root];
}

void Forest::build_node(const Sources& sources, NodeId id, space::Range range) {
  Node& node = nodes_[id];
  if (range.size() <= leaf_size) {
    node = leaf_node(sources, range);
    moments_[id] = {};
    if (!gets_moments(id, {})) return;
    node.size = size_of(sources, range, node);
    moments_[id] = leaf_moments(sources, range, node);
    return;
  }
  const auto [first, second] = links_[id];
  build_node(sources, first, range.lower());
  build_node(sources, second, range.upper());
  node = parent_node(nodes_[first], nodes_[second]);
  node.radius = radius_of(sources, range, node);
  if (add_children(id, {first, second})) node.size = size_of(sources, range, node);
}

void Forest::discard(std::span<const space::CellId> cells, void (*release)(std::span<std::byte>)) {
  std::vector<space::Range> runs;  // One subtree seldom covers a page.
  for (const space::CellId cell : cells) {
    Subtree& subtree = cells_[cell];
    subtree.sources = {};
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

bool Forest::gets_moments(NodeId id, std::span<const NodeId> children) const {
  const auto has_moments = [this](NodeId child) { return nodes_[child].size < boundless; };
  return nodes_[id].radius <= widest_ && std::ranges::all_of(children, has_moments);
}

bool Forest::add_children(NodeId id, const std::array<NodeId, 2>& children) {
  moments_[id] = {};
  if (!gets_moments(id, children)) {
    nodes_[id].size = boundless;
    return false;
  }
  for (const NodeId child : children) add_moments(nodes_[child], moments_[child], nodes_[id], moments_[id]);
  return true;
}

}  // namespace starling::fmm
