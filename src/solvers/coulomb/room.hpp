#pragma once

#include <cstddef>
#include <vector>

#include "numa/array.hpp"

// Memory is taken with room to spare, so that it serves the next solve too, when the charges have moved.
// Pages that are never written cost nothing.
namespace starling::coulomb {

/// The contents are lost if it grows.
template <class T>
T* room_for(std::size_t size, numa::Array<T>& array, const numa::Memory& memory) {
  if (array.size() < size) array = {memory, size + size / 4 + 65'536};
  return array.span().data();
}

/// Call it once a vector is filled. One that has just grown is over half full, and then has no need to grow
/// again until its contents have doubled.
template <class T>
void leave_room(std::vector<T>& items) {
  if (items.capacity() < 2 * items.size()) items.reserve(4 * items.size());
}

}  // namespace starling::coulomb
