#pragma once

#include <span>
#include <vector>

#include "engine/summary.hpp"
#include "space/cell_tree.hpp"

namespace starling::engine {

/// The top of the tree with its summaries and owners. Every rank has the same, so all agree without a word
/// on what is active and on who needs which cell. No decision that affects a result reads the owners.
class Atlas {
 public:
  using NodeId = space::CellTree::NodeId;

  Atlas() = default;
  Atlas(space::CellTree tree, std::vector<int> owners, int rank);

  void update(std::span<const Report> reports);

  [[nodiscard]] const space::CellTree& tree() const { return tree_; }
  const Summary& operator[](NodeId node) const { return summaries_[node]; }
  [[nodiscard]] const Summary& whole() const { return summaries_.back(); }

  [[nodiscard]] int owner(CellId cell) const { return owners_[cell]; }

  /// Whether this rank owns the cell, or some cell below the node.
  [[nodiscard]] bool is_own(NodeId node) const { return own_[node]; }
  [[nodiscard]] std::vector<CellId> own_among(std::span<const CellId> cells) const;

  /// The cells of all ranks with a particle in a bin up to `active`, in rising order.
  [[nodiscard]] std::vector<CellId> active_cells(Bin active) const;
  [[nodiscard]] std::vector<CellId> all_cells() const { return active_cells(time::no_bin); }

 private:
  space::CellTree tree_;
  std::vector<int> owners_;
  std::vector<bool> own_;
  std::vector<Summary> summaries_;
};

}  // namespace starling::engine
