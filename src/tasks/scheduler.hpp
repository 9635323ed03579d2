#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "tasks/graph.hpp"

namespace starling::tasks {

/// The source of a graph's events. Workers call it between tasks and while idle, one at a time.
class Poller {
 public:
  virtual ~Poller() = default;

  /// Appends the events that have happened since the last call. Must not block.
  virtual void poll(std::vector<TaskId>& happened) = 0;
};

class Scheduler {
 public:
  [[nodiscard]] unsigned workers() const;

  /// Returns when every task has ended. The caller is worker 0. Rethrows the first exception of a task.
  void run(Graph& graph, Poller* poller = nullptr);

  /// Runs body(i, worker) for every i below count, as independent tasks that each cost `each.cost`.
  void for_each(const Task& each, std::size_t count, const std::function<void(std::size_t, WorkerId)>& body);
};

}  // namespace starling::tasks
