#pragma once

#include <algorithm>
#include <cstdint>

namespace starling::engine {

/// What a step has taken of some ranks. The mesh is left out.
struct LoadStats {
  double seconds = 0;       ///< In the tasks of cells. One rank by itself does not measure them.
  std::uint64_t bytes = 0;  ///< Sent.

  // Of the one rank that had the most.
  double most_seconds = 0;
  double most_so_far = 0;  ///< Seconds, since step 0 or the restart.
  std::uint64_t most_messages = 0;

  void operator+=(const LoadStats& other_ranks) {
    seconds += other_ranks.seconds;
    bytes += other_ranks.bytes;
    most_seconds = std::max(most_seconds, other_ranks.most_seconds);
    most_so_far = std::max(most_so_far, other_ranks.most_so_far);
    most_messages = std::max(most_messages, other_ranks.most_messages);
  }
};

}  // namespace starling::engine
