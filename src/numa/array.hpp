#pragma once

#include <algorithm>
#include <span>
#include <type_traits>
#include <utility>

#include "numa/memory.hpp"

namespace starling::numa {

/// A large array of zeros on pages of its own, placed by a policy. Under `local`, workers own equal stretches
/// of it in order, as they do the indices of Scheduler::for_each.
///
/// Under `replicate` it is a read-only table: fill it, publish() it, and let each worker read its own copy.
template <class T>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Array() = default;
  Array(const Memory& memory, std::size_t size, Placement placement)
      : copies_(memory.allocate(size * sizeof(T), placement)), size_(size) {}

  /// For data that tasks write: the usual placement, but never replicated.
  Array(const Memory& memory, std::size_t size) : Array(memory, size, single(memory.usual())) {}

  [[nodiscard]] std::size_t size() const { return copies_.mappings.empty() ? 0 : size_; }
  [[nodiscard]] std::span<T> span() { return copy(0); }
  [[nodiscard]] std::span<const T> span() const { return copy(0); }

  /// Makes every copy equal to span().
  void publish() {
    for (std::size_t i = 1; i < copies_.mappings.size(); ++i) std::ranges::copy(copy(0), copy(i).begin());
  }

  [[nodiscard]] std::span<const T> seen_by(unsigned worker) const {
    return copy(copies_.of_worker.empty() ? 0 : copies_.of_worker[worker]);
  }

  /// For Memory::census().
  [[nodiscard]] const Copies& copies() const { return copies_; }

 private:
  static Placement single(Placement placement) {
    if (placement.policy == Policy::replicate) placement.policy = Policy::local;
    return placement;
  }

  [[nodiscard]] std::span<T> copy(std::size_t index) const {
    if (copies_.mappings.empty()) return {};
    return {reinterpret_cast<T*>(copies_.mappings[index].bytes().data()), size_};
  }

  Copies copies_;
  std::size_t size_ = 0;
};

}  // namespace starling::numa
