#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "starling/team.hpp"

namespace starling {

/// Tasks with dependencies and conflicts, and the team of threads that runs them. One thread makes, fills,
/// runs and destroys it. Bad input throws std::invalid_argument, and a call from within a task
/// std::logic_error.
class TaskGraph {
 public:
  /// Tasks are numbered from 0 as they are added.
  using Id = std::size_t;

  struct Options {
    std::vector<Id> after{};  ///< Tasks that must have ended first.

    /// Tasks that name the same number here run one at a time, in any order.
    std::vector<std::size_t> holds{};

    /// An estimate. The longest chain of tasks goes first, and the caller runs a very short graph alone.
    double seconds = 1e-4;
  };

  explicit TaskGraph(const Team& team = {});
  TaskGraph(TaskGraph&&) noexcept;
  TaskGraph& operator=(TaskGraph&&) noexcept;
  ~TaskGraph();

  Id add(std::function<void()> task, const Options& options);
  Id add(std::function<void()> task) { return add(std::move(task), Options{}); }

  /// Runs every task once, and leaves the graph as it was. If a task throws, those that have not started are
  /// skipped, and the exception is thrown here.
  void run();

  /// Removes the tasks and keeps the threads.
  void clear();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace starling
