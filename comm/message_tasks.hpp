#pragma once

#include "tasks/graph.hpp"

namespace starling::comm {

/// Whether the tasks that a message waits for go ahead of all others.
enum class Haste : bool { none, hurries };

constexpr tasks::Task send_task(Haste haste) {
  return {.kind = "send", .cost = 20e3F, .urgent = true, .awaited = haste == Haste::hurries};
}

inline constexpr tasks::Task sending_event{.kind = "sending", .cost = 50e3F};
inline constexpr tasks::Task receiving_event{.kind = "receiving", .cost = 50e3F};
inline constexpr tasks::Task receive_task{.kind = "receive", .cost = 20e3F, .urgent = true};
inline constexpr tasks::Task vote_task{.kind = "vote", .cost = 100, .urgent = true};
inline constexpr tasks::Task voting_event{.kind = "voting", .cost = 50e3F};

}  // namespace starling::comm
