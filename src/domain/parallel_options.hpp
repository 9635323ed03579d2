#pragma once

#include <cstdint>

#include "numa/allocator.hpp"

namespace starling::engine {

/// How the top leaves are assigned to ranks. The last two are there to compare with.
enum class Cut : std::uint8_t {
  metis,
  curve,  ///< Runs of equal work along the tree.
  grid    ///< Equal boxes.
};

/// What changes a run's speed, and never its result.
struct ParallelOptions {
  Cut cut = Cut::metis;
  bool shares_cores = true;  ///< Whether a thread may lose its core to another in the middle of a task.
  std::uint32_t sweep_above = 300'000;  ///< Updates for each thread, above which a step is a wavefront.
  const numa::Allocator* allocator = &numa::untouched_allocator;
};

}  // namespace starling::engine
