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

Windows::Windows(std::span<const Patch> by_top_leaf, int margin) {
  for (std::uint32_t top_leaf = 0; top_leaf < by_top_leaf.size(); ++top_leaf) {
    Patch patch = by_top_leaf[top_leaf].widened(margin);
    first_top_leaves_.push_back(top_leaf);
    while (!patches_.empty()) {
      const std::optional<Patch> both = smaller_together(patches_.back(), patch);
      if (!both) break;
      patch = *both;
      patches_.pop_back();
      first_top_leaves_.pop_back();
    }
    patches_.push_back(patch);
  }
}

std::size_t Windows::of(std::uint32_t top_leaf) const {
  return std::ranges::upper_bound(first_top_leaves_, top_leaf) - first_top_leaves_.begin() - 1;
}

}  // namespace starling::mesh
