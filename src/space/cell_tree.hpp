#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/untouched.hpp"

namespace starling::space {

/// A node of a rank's CellTree. Other ranks know the same cell under other IDs.
using CellId = std::uint32_t;

/// Top leaves are numbered along the tree, alike on all ranks. A top leaf's number is also its node.
using TopLeafId = std::uint32_t;

/// A subtree, each node before its children: 1 for a node with two, and 0 for a cell.
using Shape = std::vector<std::uint8_t>;

/// The tree down to the cells, as far as one rank knows it. All ranks have the same top, which ends in the
/// top leaves. A rank grafts the subtrees of its own top leaves onto it, and those of others as it comes to
/// need them.
class CellTree {
 public:
  using NodeId = std::uint32_t;

  explicit CellTree(std::uint32_t top_leaves = 0);

  /// Builds the top from below, before any graft. The last node is the root.
  NodeId join(NodeId first, NodeId second);

  void reserve(std::size_t nodes) { nodes_.reserve(nodes); }

  /// Adds the nodes that a top leaf of so many `cells` needs below it, and returns the first.
  NodeId make_room(std::uint32_t cells);

  /// Returns the top leaf's nodes in the order of `shape`: itself, and then those of its `room`. Different
  /// top leaves may be grafted at the same time.
  std::vector<NodeId> graft(TopLeafId top_leaf, const Shape& shape, NodeId room);

  [[nodiscard]] std::uint32_t top_leaves() const { return top_leaves_; }
  [[nodiscard]] std::uint32_t nodes() const { return static_cast<std::uint32_t>(nodes_.size()); }
  [[nodiscard]] NodeId root() const { return 2 * top_leaves_ - 2; }
  [[nodiscard]] bool is_top_leaf(NodeId node) const { return node < top_leaves_; }
  [[nodiscard]] bool is_cell(NodeId node) const { return nodes_[node].kind == Kind::cell; }

  /// Throws for a top leaf that has not been grafted.
  [[nodiscard]] const std::array<NodeId, 2>& children(NodeId node) const {
    if (nodes_[node].kind != Kind::parent) refuse_descent(node);
    return nodes_[node].children;
  }

  /// The root has none.
  [[nodiscard]] NodeId parent(NodeId node) const { return nodes_[node].parent; }

  /// Calls `enter(node)` from `node` down, in tree order, and descends where it returns true.
  template <class Enter>
  void walk(NodeId node, const Enter& enter) const {
    if (!enter(node) || is_cell(node)) return;
    for (const NodeId child : children(node)) walk(child, enter);
  }

  /// The top leaves for which, and for all of whose ancestors, `enter` is true. They are in rising order.
  template <class Enter>
  [[nodiscard]] std::vector<TopLeafId> find_top_leaves(const Enter& enter) const {
    std::vector<TopLeafId> found;
    walk(root(), [&](NodeId node) {
      if (!enter(node)) return false;
      if (is_top_leaf(node)) found.push_back(node);
      return !is_top_leaf(node);
    });
    return found;
  }

 private:
  enum class Kind : std::uint8_t { closed, cell, parent };

  struct Node {
    std::array<NodeId, 2> children{};
    NodeId parent = 0;
    Kind kind = Kind::closed;
  };

  [[noreturn]] static void refuse_descent(NodeId node);
  void grow(NodeId node, const Shape& shape, NodeId room, std::vector<NodeId>& grown);

  std::uint32_t top_leaves_;
  Untouched<Node> nodes_;
};

}  // namespace starling::space
