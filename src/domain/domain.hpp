#pragma once

#include <memory>
#include <vector>

#include "base/lazy_array.hpp"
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

/// What a step keeps for each cell of any rank. A rank never uses most nodes of the tree.
template <class T>
struct CellArray : LazyArray<T> {
  /// Makes room for the cells that the tree has learnt of.
  void fit(const GlobalTree& tree) { this->grow_to(tree.topology().nodes()); }
};

}  // namespace starling::engine
