#include "space/cell_tree.hpp"

#include "base/error.hpp"

namespace starling::space {

CellTree::CellTree(std::uint32_t blocks) : blocks_(blocks), nodes_(blocks) {}

CellTree::NodeId CellTree::join(NodeId first, NodeId second) {
  const NodeId parent = nodes();
  nodes_[first].parent = nodes_[second].parent = parent;
  nodes_.push_back({.children = {first, second}, .kind = Kind::parent});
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
  }
}

void CellTree::refuse_descent(NodeId node) {
  throw RunError("Block {} of the tree is needed, but this rank was not told of its cells.", node);
}

}  // namespace starling::space
