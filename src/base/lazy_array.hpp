#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace starling {

/// An array whose elements are made when they are first used, from any thread. The others cost only a
/// pointer.
template <class T>
class LazyArray {
 public:
  LazyArray() = default;
  LazyArray(const LazyArray&) = delete;
  LazyArray& operator=(const LazyArray&) = delete;
  ~LazyArray() {
    for (const T* item : items_) delete item;
  }

  /// It never shrinks.
  void grow_to(std::size_t size) {
    if (items_.size() < size) items_.resize(size);
  }

  [[nodiscard]] std::size_t size() const { return items_.size(); }
  T& operator[](std::size_t i) { return at(i); }
  const T& operator[](std::size_t i) const { return at(i); }

  /// Not while anything refers to the element.
  void forget(std::size_t i) { delete std::exchange(items_[i], nullptr); }

 private:
  T& at(std::size_t i) const {
    T* item = std::atomic_ref(items_[i]).load(std::memory_order_acquire);
    return item != nullptr ? *item : make(i);
  }

  [[gnu::noinline]] T& make(std::size_t i) const {
    auto made = std::make_unique<T>();
    T* other = nullptr;
    return std::atomic_ref(items_[i]).compare_exchange_strong(other, made.get()) ? *made.release() : *other;
  }

  mutable std::vector<T*> items_;
};

}  // namespace starling
