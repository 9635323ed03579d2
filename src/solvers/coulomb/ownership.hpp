#pragma once

#include <vector>

#include "comm/world.hpp"
#include "solvers/coulomb/lists.hpp"

namespace starling::coulomb {

/// Which rank computes which cell. The few nodes above the cells are computed by all.
class Ownership {
 public:
  Ownership(const Tree& tree, const Lists& lists, const comm::World& world)
      : tree_(tree), lists_(lists), world_(world) {}

  /// Has METIS cut the graph of cells, given the nanoseconds of a translation and of a pair.
  void cut(double translation_cost, double pair_cost);

  [[nodiscard]] int owner(GroupId cell) const { return owners_.empty() ? 0 : owners_[cell]; }
  [[nodiscard]] bool computes(int rank, GroupId group) const {
    return !tree_.groups()[group].is_cell || owner(group) == rank;
  }
  [[nodiscard]] bool is_own(GroupId group) const { return computes(world_.rank(), group); }

  /// The nodes whose multipoles one rank needs from another: each cell's root, and all of a cell that it
  /// opens.
  [[nodiscard]] std::vector<Range> multipoles(int from, int to) const;

 private:
  const Tree& tree_;
  const Lists& lists_;
  comm::World world_;
  std::vector<int> owners_;  ///< By group. Empty on one rank.
};

}  // namespace starling::coulomb
