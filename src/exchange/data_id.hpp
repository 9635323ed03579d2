#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "comm/message_tasks.hpp"
#include "domain/cell_cost.hpp"

namespace starling::engine {

/// A part of a cell's data that tasks pass to each other within a step. Dataflow::add_data() makes further
/// ones.
enum class DataId : std::uint8_t { sources, far_field, mesh, gravity, drifted, densities, first_added };

/// How the cells' data go to one peer.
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

}  // namespace starling::engine
