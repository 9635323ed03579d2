#pragma once

#include <stdexcept>

#include "starling/team.hpp"
#include "tasks/scheduler.hpp"

namespace starling::tasks {

/// The installed API's enumerations list their values in the same order as ours.
inline SchedulerOptions options_for(const Team& team) {
  if (team.threads < 1 || team.threads > 4096) throw std::invalid_argument("threads must be from 1 to 4096.");
  return {.threads = team.threads,
          .pinning = static_cast<numa::Pinning>(team.pinning),
          .stealing = static_cast<Stealing>(team.stealing),
          .memory = {static_cast<numa::Policy>(team.memory), team.huge_pages}};
}

}  // namespace starling::tasks
