#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace starling::space {

/// Cells are numbered along the tree, alike on all ranks, anew at every rebuild.
using CellId = std::uint32_t;

/// The top of the tree, which every rank holds. Its first nodes are the cells. Every other node has two
/// children and comes after both, so the root is the last.
class CellTree {
 public:
  using NodeId = std::uint32_t;

  explicit CellTree(std::uint32_t cells = 0) : cells_(cells), parents_(cells) {}

  NodeId join(NodeId first, NodeId second);

  [[nodiscard]] std::uint32_t cells() const { return cells_; }
  [[nodiscard]] std::uint32_t nodes() const { return static_cast<std::uint32_t>(parents_.size()); }
  [[nodiscard]] NodeId root() const { return nodes() - 1; }
  [[nodiscard]] bool is_cell(NodeId node) const { return node < cells_; }
  [[nodiscard]] const std::array<NodeId, 2>& children(NodeId node) const { return children_[node - cells_]; }

  /// The nodes above `cells`. Children come before their parents.
  [[nodiscard]] std::vector<NodeId> ancestors(std::span<const CellId> cells) const;

  /// Calls `enter(node)` from the root down, in tree order, and descends where it returns true.
  template <class Enter>
  void walk(const Enter& enter) const {
    walk_from(root(), enter);
  }

 private:
  template <class Enter>
  void walk_from(NodeId node, const Enter& enter) const {
    if (!enter(node) || is_cell(node)) return;
    for (const NodeId child : children(node)) walk_from(child, enter);
  }

  std::uint32_t cells_;
  std::vector<NodeId> parents_;
  std::vector<std::array<NodeId, 2>> children_;
};

}  // namespace starling::space
