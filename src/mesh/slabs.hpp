#pragma once

#include <cstddef>
#include <cstdint>

#include "comm/world.hpp"

namespace starling::mesh {

/// Consecutive indices along one axis.
struct Slab {
  int begin = 0, end = 0;

  [[nodiscard]] int size() const { return end - begin; }
  [[nodiscard]] bool contains(int index) const { return index >= begin && index < end; }
};

/// How a periodic cubic mesh is shared. A rank's slab is a range of x in real space, and the same range of
/// y in Fourier space. With more ranks than planes, some slabs are empty.
class Slabs {
 public:
  Slabs(int side, const comm::World& world) : side_(side), rank_(world.rank()), ranks_(world.size()) {}

  [[nodiscard]] int side() const { return side_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int ranks() const { return ranks_; }
  [[nodiscard]] std::size_t plane_size() const { return static_cast<std::size_t>(side_) * side_; }

  [[nodiscard]] Slab of(int rank) const { return {first(rank), first(rank + 1)}; }
  [[nodiscard]] Slab mine() const { return of(rank_); }
  [[nodiscard]] int owner(int index) const { return static_cast<int>(std::int64_t{index} * ranks_ / side_); }

  [[nodiscard]] int wrap(int index) const {
    const int rest = index % side_;
    return rest < 0 ? rest + side_ : rest;
  }

  /// The signed number of waves across the box that an index stands for in Fourier space.
  [[nodiscard]] int frequency(int index) const { return 2 * index > side_ ? index - side_ : index; }

 private:
  [[nodiscard]] int first(int rank) const {
    return static_cast<int>((std::int64_t{rank} * side_ + ranks_ - 1) / ranks_);
  }

  int side_, rank_, ranks_;
};

}  // namespace starling::mesh
