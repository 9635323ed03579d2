#pragma once

#include <memory>
#include <vector>

#include "domain/cell.hpp"
#include "domain/global_tree.hpp"
#include "physics/gravity/forest.hpp"

namespace starling::engine {

/// This rank's cells, and the tree that holds those of all ranks.
struct Domain {
  space::Box root{};  ///< The region of the whole tree.
  GlobalTree tree{};
  std::vector<std::unique_ptr<Cell>> cells{};  ///< By node. Only this rank's own are there.
  fmm::Forest forest{};                        ///< With gravity: the multipoles of the tree's nodes.

  [[nodiscard]] Cell& cell(CellId id) const { return *cells[id]; }
};

/// What a step keeps for each cell of any rank. It never shrinks, so that a rebuild need not make it anew.
template <class T>
class CellArray {
 public:
  /// Makes room for the cells that the tree has learnt of. The elements may move.
  void fit(const GlobalTree& tree) {
    if (items_.size() < tree.topology().nodes()) items_.resize(tree.topology().nodes());
  }

  [[nodiscard]] std::size_t size() const { return items_.size(); }
  T& operator[](std::size_t cell) { return items_[cell]; }
  const T& operator[](std::size_t cell) const { return items_[cell]; }

 private:
  std::vector<T> items_;
};

}  // namespace starling::engine
