#include "space/cell_tree.hpp"

#include "base/error.hpp"

namespace starling::space {

CellTree::CellTree(std::uint32_t top_leaves) : top_leaves_(top_leaves), nodes_(top_leaves, Node{}) {}

CellTree::NodeId CellTree::join(NodeId first, NodeId second) {
  const NodeId parent = nodes();
  nodes_[first].parent = nodes_[second].parent = parent;
  nodes_.push_back({.children = {first, second}, .kind = Kind::parent});
  return parent;
}

CellTree::NodeId CellTree::make_room(std::uint32_t cells) {
  const NodeId first = nodes();
  nodes_.resize(first + 2 * cells - 2);
  return first;
}

std::vector<CellTree::NodeId> CellTree::graft(TopLeafId top_leaf, const Shape& shape, NodeId room) {
  std::vector<NodeId> grown;
  grown.reserve(shape.size());
  grow(top_leaf, shape, room, grown);
  return grown;
}

void CellTree::grow(NodeId node, const Shape& shape, NodeId room, std::vector<NodeId>& grown) {
  nodes_[node].kind = shape.at(grown.size()) == 0 ? Kind::cell : Kind::parent;
  grown.push_back(node);
  if (is_cell(node)) return;
  for (NodeId& child : nodes_[node].children) {
    child = room + static_cast<NodeId>(grown.size()) - 1;
    nodes_.at(child) = {.parent = node};
    grow(child, shape, room, grown);
  }
}

void CellTree::refuse_descent(NodeId node) {
  throw RunError("Node {} of the tree is needed, but this rank was not told of its cells.", node);
}

}  // namespace starling::space
