#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mesh/patches.hpp"

namespace starling::mesh {

/// The patches from which top leaves read a mesh. Consecutive top leaves of one owner share theirs, where
/// that takes fewer points.
class Windows {
 public:
  /// Each top leaf needs its own patch, and `margin` points around it.
  Windows(std::span<const Patch> by_top_leaf, int margin);

  [[nodiscard]] const std::vector<Patch>& patches() const { return patches_; }

  /// The number of a top leaf's patch.
  [[nodiscard]] std::size_t of(std::uint32_t top_leaf) const;

 private:
  std::vector<Patch> patches_;
  std::vector<std::uint32_t> first_top_leaves_;
};

}  // namespace starling::mesh
