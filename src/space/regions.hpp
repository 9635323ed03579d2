#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "space/box.hpp"
#include "space/cell_tree.hpp"

namespace starling::space {

/// A box that comes from the root by halving across the longest side, `depth` times.
struct Region {
  Box box;
  int depth = 0;

  /// False at a depth that only particles at one point reach.
  [[nodiscard]] bool can_split() const { return depth < 3 * 48; }
  [[nodiscard]] std::array<Region, 2> halves() const;

  /// What tells the halves apart.
  struct Plane {
    int axis;
    double place;

    [[nodiscard]] bool is_above(const Vec3d& point) const { return point[axis] < place; }
  };
  [[nodiscard]] Plane middle() const { return {box.longest_axis(), box.centre()[box.longest_axis()]}; }
};

/// Space, halved down to the top leaves. Every rank holds the same copy.
class Regions {
 public:
  using Id = std::uint32_t;

  struct Node : Region {
    Id lower = 0;  ///< Its halves are `lower` and the next. Zero in a leaf.
    int owner = 0;
    std::uint64_t count = 0;   ///< Particles on all ranks.
    std::uint64_t weight = 0;  ///< Anything else that adds up.

    [[nodiscard]] bool is_leaf() const { return lower == 0; }
  };

  explicit Regions(const Box& root) : nodes_{{{root}}} {}

  [[nodiscard]] Id size() const { return static_cast<Id>(nodes_.size()); }
  Node& operator[](Id id) { return nodes_[id]; }
  const Node& operator[](Id id) const { return nodes_[id]; }

  [[nodiscard]] Id half_holding(Id parent, const Vec3d& point) const;
  [[nodiscard]] Id leaf_holding(const Vec3d& point) const;

  /// Given the counts and weights of the leaves, undoes the splits that are no longer needed and renumbers
  /// the rest. Returns the region that now covers each former one.
  std::vector<Id> prune(const std::function<bool(const Node&)>& needs_split);

  void split(Id leaf);

  /// The leaves that hold particles, in tree order: the top leaves.
  [[nodiscard]] std::vector<Id> occupied_leaves() const;
  [[nodiscard]] CellTree top() const;

 private:
  std::vector<Node> nodes_;
};

}  // namespace starling::space
