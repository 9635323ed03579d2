#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "simd/buffer.hpp"
#include "solvers/coulomb/tree.hpp"

namespace starling::coulomb {

/// A node in one periodic image, of which there are 5^3. Image 62 is the box itself.
struct Image {
  static constexpr std::uint32_t bits = 7, count = 125, central = count / 2;

  std::uint32_t packed;

  static Image of(NodeId node, std::uint32_t image) { return {node << bits | image}; }
  [[nodiscard]] NodeId node() const { return packed >> bits; }
  [[nodiscard]] std::uint32_t image() const { return packed % (1U << bits); }
};

/// What each node interacts with, from a dual tree traversal that is taken from the side of the sinks.
/// Its rules are symmetric, so a leaf is near another if that is near it, and one of them sums for both.
class Lists {
 public:
  struct OfNode {
    std::span<const Image> far;   ///< For M2L.
    std::span<const Image> near;  ///< The leaves that this leaf sums with. It is the first itself.
  };

  struct OfGroup {
    std::span<const GroupId> far_groups;  ///< Those of its nodes' `far`.
    std::span<const NodeId> guests;       ///< The leaves of other cells among its `near`, in rising order.
    std::uint64_t translations = 0, pairs = 0;
  };

  Lists(const Method& method, const Tree& tree, tasks::Scheduler& scheduler);

  void build();

  [[nodiscard]] const OfNode& of_node(NodeId id) const { return by_node_[id]; }
  [[nodiscard]] const OfGroup& of_group(GroupId id) const { return by_group_[id]; }
  [[nodiscard]] const Vec3d& shift(Image image) const { return shifts_[image.image()]; }

 private:
  class Walk;

  struct alignas(64) Scratch {
    simd::Buffer<Image> undecided;  ///< A stack, with a list for each level of sinks.
    simd::Buffer<Image> queue, left, far, near;
    simd::Buffer<std::uint32_t> guests, far_groups;
    simd::Buffer<std::uint8_t> is_far_group;
    std::size_t next = 0, end = 0;  ///< What is left of its last share of the pool.
  };

  /// Copies a list into the pool. If that is full, it only counts the room that it would need.
  template <class T>
  std::span<const T> keep(std::span<const T> list, Scratch& scratch);

  const Method& method_;
  const Tree& tree_;
  tasks::Scheduler& scheduler_;
  std::array<Vec3d, Image::count> shifts_{};
  std::vector<Scratch> scratch_;  ///< By worker.

  std::vector<OfNode> by_node_;
  std::vector<OfGroup> by_group_;
  numa::Array<std::uint32_t> pool_;
  std::atomic<std::size_t> pool_used_ = 0;
};

}  // namespace starling::coulomb
