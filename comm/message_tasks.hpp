#pragma once

#include "tasks/graph.hpp"

namespace starling::comm {

// A message's cost stands for the peer's tasks that wait for it, which this rank's critical path cannot
// see. It draws the work that feeds a send ahead of the work that feeds nothing.
inline constexpr tasks::Task send_task{.kind = "send", .cost = 20e3F, .urgent = true};
inline constexpr tasks::Task sending_event{.kind = "sending", .cost = 50e3F};
inline constexpr tasks::Task receiving_event{.kind = "receiving", .cost = 50e3F};
inline constexpr tasks::Task receive_task{.kind = "receive", .cost = 20e3F, .urgent = true};
inline constexpr tasks::Task vote_task{.kind = "vote", .cost = 100, .urgent = true};
inline constexpr tasks::Task voting_event{.kind = "voting", .cost = 50e3F};

}  // namespace starling::comm
