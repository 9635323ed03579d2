#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <span>

namespace starling::mesh {

/// An array of numbers that start unset, on a cache line. Its pages cost nothing until they are written.
template <class T>
class Aligned {
 public:
  Aligned() = default;
  explicit Aligned(std::size_t size)
      : values_(static_cast<T*>(::operator new(size * sizeof(T), alignment))), size_(size) {}

  [[nodiscard]] T* data() const { return values_.get(); }
  [[nodiscard]] std::span<T> span() const { return {data(), size_}; }

 private:
  static constexpr std::align_val_t alignment{64};

  struct Free {
    void operator()(T* values) const { ::operator delete(values, alignment); }
  };

  std::unique_ptr<T, Free> values_;
  std::size_t size_ = 0;
};

}  // namespace starling::mesh
