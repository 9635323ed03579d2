#pragma once

#include <memory>
#include <type_traits>
#include <vector>

namespace starling {

template <class T>
struct UntouchingAllocator : std::allocator<T> {
  static_assert(std::is_trivially_copyable_v<T>);

  void construct(T* /*place*/) {}
  void construct(T* place, const T& value) { std::construct_at(place, value); }
};

/// A vector whose resize() writes nothing, even where T has default values. The tasks that set its elements
/// are then the first to touch their pages, and those that are never set take no memory.
template <class T>
using Untouched = std::vector<T, UntouchingAllocator<T>>;

}  // namespace starling
