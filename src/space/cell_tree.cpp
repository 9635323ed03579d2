#include "space/cell_tree.hpp"

#include "base/sort_unique.hpp"

namespace starling::space {

CellTree::NodeId CellTree::join(NodeId first, NodeId second) {
  const NodeId parent = nodes();
  parents_[first] = parents_[second] = parent;
  parents_.push_back(parent);
  children_.push_back({first, second});
  return parent;
}

std::vector<CellTree::NodeId> CellTree::ancestors(std::span<const CellId> cells) const {
  std::vector<NodeId> found;
  for (const CellId cell : cells) {
    for (NodeId node = cell; node != root();) found.push_back(node = parents_[node]);
  }
  sort_unique(found);
  return found;
}

}  // namespace starling::space
