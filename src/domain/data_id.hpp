#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "comm/message_tasks.hpp"
#include "domain/work.hpp"

namespace starling::engine {

/// The parts of a cell that tasks pass to each other within a step.
enum class DataId : std::uint8_t { sources, far_field, mesh, gravity, drifted, densities, wakes, count };

/// How the cells of one field go to one peer.
struct MessagePolicy {
  std::size_t cells;  ///< At most, in a message.
  comm::Haste haste;
};

/// Few enough cells that a message leaves early, and enough that its latency does not count.
inline constexpr MessagePolicy for_readers{.cells = 16, .haste = comm::Haste::hurries};

/// A large step hurries them, so that no rank's kicks wait for a slower one. In a small step that would leave
/// long chains of tasks to the end.
constexpr MessagePolicy for_replies(std::size_t tier) {
  return {.cells = std::numeric_limits<std::uint32_t>::max(),
          .haste = is_small_step(tier) ? comm::Haste::none : comm::Haste::hurries};
}

/// A message ends with the top leaf that brings its charts to so many cells in all. Threads then share the
/// copying.
inline constexpr std::size_t cells_per_tree_message = 64;

/// The same for the cells that change their rank, by their particles. A top leaf's loose ones go together.
inline constexpr std::uint64_t particles_per_message = 8192;

}  // namespace starling::engine
