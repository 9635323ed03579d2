#pragma once

#include <atomic>
#include <memory>
#include <utility>
#include <vector>

#include "domain/cell.hpp"
#include "domain/global_tree.hpp"
#include "physics/gravity/forest.hpp"

namespace starling::engine {

/// This rank's cells, and the tree that holds those of all ranks.
struct Domain {
  space::Box root{};  ///< The region of the whole tree.
  GlobalTree tree{};
  std::vector<std::unique_ptr<Cell>> cells{};  ///< By node. Only this rank's own are there.
  fmm::Forest forest{};                        ///< With gravity: the multipoles of the tree's nodes.

  [[nodiscard]] Cell& cell(CellId id) const { return *cells[id]; }
};

/// What a step keeps for each cell of any rank. An element is made when it is first used, from any thread, so
/// the nodes that a rank has no dealings with cost it only a pointer.
template <class T>
class CellArray {
 public:
  CellArray() = default;
  CellArray(const CellArray&) = delete;
  CellArray& operator=(const CellArray&) = delete;
  ~CellArray() {
    for (const T* item : items_) delete item;
  }

  /// Makes room for the cells that the tree has learnt of. It never shrinks.
  void fit(const GlobalTree& tree) {
    if (items_.size() < tree.topology().nodes()) items_.resize(tree.topology().nodes());
  }

  [[nodiscard]] std::size_t size() const { return items_.size(); }
  T& operator[](std::size_t cell) { return at(cell); }
  const T& operator[](std::size_t cell) const { return at(cell); }

  /// Not while anything refers to the element.
  void forget(std::size_t cell) { delete std::exchange(items_[cell], nullptr); }

 private:
  T& at(std::size_t cell) const {
    T* item = std::atomic_ref(items_[cell]).load(std::memory_order_acquire);
    return item != nullptr ? *item : make(cell);
  }

  [[gnu::noinline]] T& make(std::size_t cell) const {
    auto made = std::make_unique<T>();
    T* other = nullptr;
    return std::atomic_ref(items_[cell]).compare_exchange_strong(other, made.get()) ? *made.release()
                                                                                    : *other;
  }

  mutable std::vector<T*> items_;
};

}  // namespace starling::engine
