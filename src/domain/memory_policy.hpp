#pragma once

#include <cstdint>
#include <limits>

#include "numa/allocator.hpp"

namespace starling::engine {

/// When a rank gives up speed to save memory. It has one of three sizes, the same on all ranks:
///
/// - A small rank takes little more memory than the program itself, and keeps all that makes it faster.
/// - A lean one packs its neighbour lists, and frees its predictions for an output.
/// - A large one also takes its big steps as a wavefront, solves the mesh after the tree, and hands freed
///   memory back between phases.
class MemoryPolicy {
 public:
  MemoryPolicy() = default;

  /// A rank of so many `particles`, which take so many `bytes`. A step with more updates than
  /// `wavefront_above` is a wavefront.
  MemoryPolicy(const numa::Allocator& allocator, std::uint64_t particles, std::uint64_t bytes,
               std::uint64_t wavefront_above)
      : allocator_(&allocator),
        wavefront_above_(wavefront_above),
        is_large_(uses_wavefront(particles)),
        is_lean_(is_large_ || bytes > lean_above) {}

  /// Sets the allocator's habits for the steps.
  void tune_allocator() const {
    if (!is_lean_) allocator_->keep_freed_memory();
    if (is_large_) allocator_->map_large_blocks();
  }

  [[nodiscard]] bool is_lean() const { return is_lean_; }
  [[nodiscard]] bool is_large() const { return is_large_; }
  [[nodiscard]] bool uses_wavefront(std::uint64_t updates) const { return updates > wavefront_above_; }

  /// Before a phase that needs blocks of other sizes than the last one has freed.
  void release_between_phases() const {
    if (is_large_) release();
  }
  void release() const { allocator_->release_freed_memory(); }

 private:
  static constexpr std::uint64_t lean_above = 24'000'000;

  const numa::Allocator* allocator_ = &numa::untouched_allocator;
  std::uint64_t wavefront_above_ = std::numeric_limits<std::uint64_t>::max();
  bool is_large_ = false, is_lean_ = false;
};

}  // namespace starling::engine
