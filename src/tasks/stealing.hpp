#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tasks/graph.hpp"

namespace starling::tasks {

/// Whose queues a worker may take from when its own is empty.
enum class Stealing : std::uint8_t {
  prefer_local,      ///< Another NUMA node's only when its own node has no work.
  local_and_remote,  ///< Anybody's.
  local_only,        ///< Never another node's.
};

/// Tasks taken from another worker's queue, on the thief's own NUMA node or on another.
struct Steals {
  std::uint64_t local = 0, remote = 0;
};

/// The workers that `thief` tries, in order, given every worker's NUMA node. Being a victim is mutual.
std::vector<WorkerId> victims_of(WorkerId thief, std::span<const unsigned> nodes, Stealing stealing);

}  // namespace starling::tasks
