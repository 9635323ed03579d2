#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <utility>
#include <vector>

namespace starling::simd {

/// Floats in the widest vector. An array that is read or written in vectors has this many spare elements.
inline constexpr std::size_t max_width = 16;

/// Four fields of one record, which a kernel loads together and transposes into lanes.
struct alignas(16) Quad {
  float a, b, c, d;
};

template <class T>
struct UninitialisedAllocator : std::allocator<T> {
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  template <class U, class... Arguments>
  void construct(U* place, Arguments&&... arguments) {
    std::construct_at(place, std::forward<Arguments>(arguments)...);
  }
};

/// A vector whose resize() leaves new elements unset.
template <class T>
using Buffer = std::vector<T, UninitialisedAllocator<T>>;

/// Lets scratch buffers take `count` elements and a vector more. They keep their contents and never shrink.
template <class... Buffers>
void make_room(std::size_t count, Buffers&... buffers) {
  ((buffers.size() < count + max_width ? buffers.resize(2 * count + max_width) : void()), ...);
}

/// The first place in a scratch buffer at which vectors do not straddle cache lines.
inline float* aligned_start(Buffer<float>& buffer) {
  void* start = buffer.data();
  std::size_t bytes = buffer.size() * sizeof(float);
  return static_cast<float*>(std::align(max_width * sizeof(float), sizeof(float), start, bytes));
}

/// Asks for all of some short arrays at once. They would end before the processor saw a pattern.
template <class... Arrays>
[[gnu::always_inline]] inline void prefetch(const Arrays&... arrays) {
  constexpr std::size_t cache_line = 64;
  for (const std::span<const std::byte> bytes : {std::as_bytes(std::span(arrays))...}) {
    for (std::size_t i = 0; i < bytes.size(); i += cache_line) __builtin_prefetch(&bytes[i], 0, 2);
  }
}

/// Sizes arrays for `count` elements, followed by a vector of zeros.
template <class... Buffers>
void resize_padded(std::size_t count, Buffers&... buffers) {
  ((buffers.reserve(count + max_width), buffers.resize(count), buffers.resize(count + max_width, {})), ...);
}

/// For arrays that are written, and then read, only in vectors from their start.
template <class... Buffers>
void resize_to_vectors(std::size_t count, Buffers&... buffers) {
  (buffers.resize((count + max_width - 1) / max_width * max_width), ...);
}

}  // namespace starling::simd
