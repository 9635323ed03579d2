#pragma once

#include <cstdint>

namespace starling::engine {

/// How the top leaves are dealt to ranks. The last two are there to compare with.
enum class Cut : std::uint8_t {
  metis,
  curve,  ///< Runs of equal work along the tree.
  grid    ///< Equal boxes.
};

/// What changes a run's speed, and never its result.
struct ParallelOptions {
  Cut cut = Cut::metis;
  bool keeps_workload = false;
  bool shares_cores = true;  ///< Whether a thread may lose its core to another in the middle of a task.
  std::uint32_t sweep_above = 300'000;  ///< Particles for each thread. See Rank::uses_wavefront().
};

}  // namespace starling::engine
