#pragma once

#include <cstdint>
#include <vector>

#include "space/box.hpp"
#include "space/cell_tree.hpp"

namespace starling::space {

/// Space, halved across the longest side wherever a region holds more particles than a cell may.
/// The shape depends on where the particles are and on nothing else. Every rank holds the same copy.
class Regions {
 public:
  using Id = std::uint32_t;

  struct Region {
    Box box;
    Id lower = 0;  ///< Its halves are `lower` and the next. Zero in a leaf.
    int depth = 0;
    int owner = 0;
    std::uint64_t count = 0;  ///< Particles on all ranks.

    [[nodiscard]] bool is_leaf() const { return lower == 0; }
  };

  explicit Regions(const Box& root) : regions_{{.box = root}} {}

  [[nodiscard]] Id size() const { return static_cast<Id>(regions_.size()); }
  Region& operator[](Id id) { return regions_[id]; }
  const Region& operator[](Id id) const { return regions_[id]; }

  [[nodiscard]] Id half_holding(Id parent, const Vec3d& point) const;
  [[nodiscard]] Id leaf_holding(const Vec3d& point) const;

  /// Given the counts of the leaves, undoes the splits that are no longer needed and renumbers the rest.
  /// Returns the region that now covers each former one.
  std::vector<Id> prune(std::uint64_t capacity);

  /// False at a depth that only particles at one point reach.
  [[nodiscard]] bool can_split(Id leaf) const;
  void split(Id leaf);

  /// The leaves that hold particles, in tree order: the cells.
  [[nodiscard]] std::vector<Id> occupied_leaves() const;
  [[nodiscard]] CellTree cell_tree() const;

 private:
  std::vector<Region> regions_;
};

}  // namespace starling::space
