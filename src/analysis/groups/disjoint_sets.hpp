#pragma once

#include <atomic>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace starling::groups {

/// Union-find that any number of threads may use at once. A parent is never above its child, so a set's root
/// is its least member, whatever the order of the unions.
class DisjointSets {
 public:
  /// Adds members that are each alone.
  void add(std::uint32_t count) {
    const std::uint32_t first = size();
    parents_.resize(parents_.size() + count);
    std::iota(parents_.begin() + first, parents_.end(), first);
  }

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(parents_.size()); }

  std::uint32_t root(std::uint32_t member) {
    for (;;) {
      const std::uint32_t up = parent(member).load(relaxed);
      const std::uint32_t further = parent(up).load(relaxed);
      if (further == up) return up;
      parent(member).store(further, relaxed);  // Any ancestor will do, so a race here is harmless.
      member = further;
    }
  }

  void unite(std::uint32_t a, std::uint32_t b) {
    for (;;) {
      a = root(a);
      b = root(b);
      if (a == b) return;
      if (a > b) std::swap(a, b);
      if (std::uint32_t still = b; parent(b).compare_exchange_weak(still, a, relaxed)) return;
    }
  }

 private:
  static constexpr std::memory_order relaxed = std::memory_order_relaxed;

  std::atomic_ref<std::uint32_t> parent(std::uint32_t member) { return std::atomic_ref(parents_[member]); }

  std::vector<std::uint32_t> parents_;
};

}  // namespace starling::groups
