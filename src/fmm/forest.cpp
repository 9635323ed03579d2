#include "fmm/forest.hpp"

#include "fmm/upward.hpp"

namespace starling::fmm {

void Forest::reset(const space::CellTree& tree, std::size_t particles) {
  nodes_.reserve(tree.nodes() + 4 * particles / leaf_size);
  moments_.reserve(nodes_.capacity());
  nodes_.assign(tree.nodes(), {});
  moments_.assign(tree.nodes(), {});
  links_.assign(tree.nodes(), {});
  cells_ = std::vector<Subtree>(tree.cells());
  for (NodeId id = tree.cells(); id < tree.nodes(); ++id)
    links_[id] = {tree.children(id)[0], tree.children(id)[1]};
}

void Forest::plant(space::CellId cell, std::uint32_t count) {
  Subtree& subtree = cells_[cell];
  if (subtree.end != 0) return;
  subtree.root = link_nodes(cell, {0, count});
  subtree.end = static_cast<NodeId>(links_.size());
  links_[cell] = links_[subtree.root];
  nodes_.resize(subtree.end);
  moments_.resize(subtree.end);
}

NodeId Forest::link_nodes(space::CellId cell, space::Range range) {
  const auto id = static_cast<NodeId>(links_.size());
  links_.push_back({cell, range.begin});
  if (range.size() > leaf_size) {
    const Link children{link_nodes(cell, range.lower()), link_nodes(cell, range.upper())};
    links_[id] = children;
  }
  return id;
}

void Forest::build(space::CellId cell, const Motion& motion) {
  const Subtree& subtree = cells_[cell];
  build_node(subtree.sources, motion, subtree.root, {0, subtree.sources.count});
}

void Forest::build_node(const Sources& sources, const Motion& motion, NodeId id, space::Range range) {
  if (range.size() <= leaf_size) {
    nodes_[id] = leaf_node(sources, motion, range);
    moments_[id] = leaf_moments(sources, range, nodes_[id]);
    return;
  }
  const auto [first, second] = links_[id];
  build_node(sources, motion, first, range.lower());
  build_node(sources, motion, second, range.upper());
  nodes_[id] = parent_node(nodes_[first], nodes_[second], motion.time);
  measure_extent(sources, range, nodes_[id]);
  merge_children(id);
}

void Forest::merge_children(NodeId id) {
  moments_[id] = {};
  for (const NodeId child : {links_[id].first, links_[id].second}) {
    add_moments(nodes_[child], moments_[child], nodes_[id], moments_[id]);
  }
}

Forest::Root Forest::root_of(space::CellId cell) const {
  return {nodes_[cells_[cell].root], moments_[cells_[cell].root], cell};
}

void Forest::update_top(const space::CellTree& tree, std::span<const Root> roots, double time) {
  std::vector<space::CellId> changed;
  for (const Root& root : roots) {
    nodes_[root.cell] = root.node;
    moments_[root.cell] = root.moments;
    changed.push_back(root.cell);
  }
  for (const NodeId id : tree.ancestors(changed)) {
    nodes_[id] = parent_node(nodes_[links_[id].first], nodes_[links_[id].second], time);
    merge_children(id);
  }
}

}  // namespace starling::fmm
