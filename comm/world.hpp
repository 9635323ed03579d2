#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace starling::comm {

/// All ranks. Every member but rank() and size() is collective, and T is trivially copyable.
class World {
 public:
  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;

  /// Element by element, in place.
  void sum(std::span<std::uint64_t> values) const;
  void max(std::span<double> values) const;

  /// Every rank's items, in rank order.
  template <class T>
  std::vector<T> all_gather(const std::vector<T>& mine) const;

  /// Sends outgoing[r] to rank r, and returns what each rank sent to this one.
  template <class T>
  std::vector<std::vector<T>> exchange(std::vector<std::vector<T>> outgoing) const;

  template <class T>
  void broadcast(std::vector<T>& items, int root = 0) const;

  /// Runs `work`, which must not communicate. If it throws on any rank, every rank throws the lowest
  /// such rank's error as a SharedError.
  void together(const std::function<void()>& work) const;
};

}  // namespace starling::comm
