#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace starling::mesh {

/// An array of numbers that start unset, on a cache line. Its pages cost nothing until they are written.
///
/// Not by aligned new: glibc does not give such a top leaf out again when it has been freed, so each plane
/// would lie in memory that is not in the cache.
template <class T>
class Aligned {
 public:
  Aligned() = default;
  explicit Aligned(std::size_t size) {
    std::size_t room = size * sizeof(T) + alignment;
    storage_ = std::make_unique_for_overwrite<std::byte[]>(room);
    void* start = storage_.get();
    values_ = {static_cast<T*>(std::align(alignment, size * sizeof(T), start, room)), size};
  }

  [[nodiscard]] T* data() const { return values_.data(); }
  [[nodiscard]] std::span<T> span() const { return values_; }
  [[nodiscard]] std::span<std::byte> bytes() const { return std::as_writable_bytes(values_); }

 private:
  static constexpr std::size_t alignment = 64;

  std::unique_ptr<std::byte[]> storage_;
  std::span<T> values_;
};

}  // namespace starling::mesh
