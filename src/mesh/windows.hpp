#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mesh/patches.hpp"

namespace starling::mesh {

/// The patches from which blocks read a mesh. Consecutive blocks of one owner share theirs, where that takes
/// fewer points.
class Windows {
 public:
  /// Each block needs its own patch, and `margin` points around it.
  Windows(std::span<const Patch> by_block, int margin);

  [[nodiscard]] const std::vector<Patch>& patches() const { return patches_; }

  /// The number of a block's patch.
  [[nodiscard]] std::size_t of(std::uint32_t block) const;

 private:
  std::vector<Patch> patches_;
  std::vector<std::uint32_t> first_blocks_;
};

}  // namespace starling::mesh
