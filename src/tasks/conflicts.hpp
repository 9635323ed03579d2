#pragma once

#include <cstdint>
#include <limits>
#include <mutex>
#include <vector>

#include "tasks/adjacency.hpp"
#include "tasks/graph.hpp"

namespace starling::tasks {

/// Who holds which resource. A task takes all of its resources or none, which rules out deadlock. One that
/// cannot take them waits in line at a resource that is held, and is not looked at until that is released.
class Conflicts {
 public:
  void assign(const Graph& graph);

  /// Whether the task may run. If not, a later release() will grant it.
  bool acquire(TaskId task);

  /// Appends the waiting tasks that now hold their resources, for which acquire() will succeed.
  void release(TaskId task, std::vector<TaskId>& granted);

 private:
  static constexpr TaskId nobody = std::numeric_limits<TaskId>::max();

  struct Lock {
    TaskId holder = nobody;
    TaskId first = nobody, last = nobody;  ///< The line, linked through behind_.
  };

  bool take_or_wait(TaskId task);

  Adjacency needs_;
  std::mutex mutex_;
  std::vector<Lock> locks_;  ///< By resource. Only those that the graph names are valid.
  std::vector<TaskId> behind_;
};

}  // namespace starling::tasks
