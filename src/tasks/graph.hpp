#pragma once

#include <cstdint>
#include <functional>

namespace starling::tasks {

using TaskId = std::uint32_t;

/// Anything that two tasks may not hold at once. Numbers are the caller's, and should be small.
using Resource = std::uint32_t;

/// Index of the thread that runs a task, below Scheduler::workers(). It selects scratch memory.
using WorkerId = unsigned;

struct Task {
  const char* kind = "";  ///< A string literal: the name in traces and time tables.
  float cost = 1;         ///< Estimated nanoseconds.
  float home = 0;         ///< Where its data lives, in [0, 1): workers divide that range, in NUMA order.
  bool urgent = false;    ///< Once ready it runs ahead of the critical path: it sends, or frees memory.
};

/// Tasks and their ordering. It keeps its memory when cleared, to be refilled at every step.
class Graph {
 public:
  TaskId add(const Task& task, std::function<void(WorkerId)> body);

  /// A task with no body, which ends when the run's Poller reports it: a message, say.
  /// It starts, for the trace, when its dependencies have ended.
  TaskId add_event(const Task& task);

  /// `before` must have been added ahead of `after`, which rules out cycles. Repeats are harmless.
  void depend(TaskId before, TaskId after);

  void conflict(TaskId task, Resource resource);
  void clear();
};

}  // namespace starling::tasks
