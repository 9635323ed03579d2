#include "space/cell_tree.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/sort_unique.hpp"

namespace starling::space {

CellTree::CellTree(std::uint32_t blocks) : blocks_(blocks), nodes_(blocks) {}

CellTree::NodeId CellTree::join(NodeId first, NodeId second) {
  const NodeId parent = nodes();
  nodes_[first].parent = nodes_[second].parent = parent;
  const auto height = static_cast<std::uint16_t>(1 + std::max(nodes_[first].height, nodes_[second].height));
  nodes_.push_back({.children = {first, second}, .height = height, .kind = Kind::parent});
  return parent;
}

std::vector<CellTree::NodeId> CellTree::graft(BlockId block, const Shape& shape) {
  std::vector<NodeId> grown;
  grow(block, shape, grown);
  return grown;
}

void CellTree::grow(NodeId node, const Shape& shape, std::vector<NodeId>& grown) {
  nodes_[node].kind = shape.at(grown.size()) == 0 ? Kind::cell : Kind::parent;
  grown.push_back(node);
  if (is_cell(node)) return;
  for (std::size_t side = 0; side < 2; ++side) {
    const NodeId child = nodes();
    nodes_.push_back({.parent = node});
    grow(child, shape, grown);
    nodes_[node].children.at(side) = child;
    nodes_[node].height = std::max<std::uint16_t>(nodes_[node].height, nodes_[child].height + 1);
  }
}

CellTree::Levels CellTree::climb(std::span<const NodeId> from, bool stops_at_blocks) const {
  Levels levels;
  const auto note_parent_of = [&](NodeId node) {
    if (stops_at_blocks ? is_block(node) : node == root()) return;
    const NodeId parent = nodes_[node].parent;
    if (levels.size() < nodes_[parent].height) levels.resize(nodes_[parent].height);
    std::vector<NodeId>& level = levels[nodes_[parent].height - 1];
    if (level.empty() || level.back() != parent) level.push_back(parent);
  };
  std::ranges::for_each(from, note_parent_of);
  for (std::size_t level = 0; level < levels.size(); ++level) {  // NOLINT(modernize-loop-convert): it grows.
    sort_unique(levels[level]);
    for (std::size_t i = 0; i < levels[level].size(); ++i) note_parent_of(levels[level][i]);
  }
  return levels;
}

void CellTree::refuse_descent(NodeId node) {
  throw RunError("Block {} of the tree is needed, but this rank was not told of its cells.", node);
}

}  // namespace starling::space
