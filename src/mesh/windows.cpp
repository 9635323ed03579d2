#include "mesh/windows.hpp"

#include <algorithm>
#include <optional>

namespace starling::mesh {
namespace {

std::optional<Patch> smaller_together(const Patch& a, const Patch& b) {
  const Vec3<int> first = min(a.first, b.first), size = max(a.first + a.size, b.first + b.size) - first;
  const double volume = 1.0 * size.x * size.y * size.z;
  if (a.owner != b.owner || volume >= static_cast<double>(a.volume() + b.volume())) return std::nullopt;
  return Patch{a.owner, first, size};
}

}  // namespace

Windows::Windows(std::span<const Patch> by_block, int margin) {
  for (std::uint32_t block = 0; block < by_block.size(); ++block) {
    Patch patch = by_block[block].widened(margin);
    first_blocks_.push_back(block);
    while (!patches_.empty()) {
      const std::optional<Patch> both = smaller_together(patches_.back(), patch);
      if (!both) break;
      patch = *both;
      patches_.pop_back();
      first_blocks_.pop_back();
    }
    patches_.push_back(patch);
  }
}

std::size_t Windows::of(std::uint32_t block) const {
  return std::ranges::upper_bound(first_blocks_, block) - first_blocks_.begin() - 1;
}

}  // namespace starling::mesh
