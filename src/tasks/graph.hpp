#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace starling::tasks {

using TaskId = std::uint32_t;

/// Anything that two tasks may not hold at once. Numbers are the caller's, and should be small.
using Resource = std::uint32_t;

/// Index of the thread that runs a task, below Scheduler::workers(). It selects scratch memory.
using WorkerId = unsigned;

struct Task {
  const char* kind = "";   ///< A string literal: the name in traces and time tables.
  float cost = 1;          ///< Estimated nanoseconds.
  float home = 0;          ///< Where its data lives, in [0, 1): workers divide that range, in NUMA order.
  bool urgent = false;     ///< Once ready it runs ahead of the critical path: it frees memory, say.
  bool awaited = false;    ///< By another rank. It and all that leads to it go first.
  std::uint32_t turn = 0;  ///< Above 0 it goes last, by turn and not by path, unless it is urgent.
};

/// Ties a task to a task that waits for it, or to a resource that it needs.
struct Link {
  TaskId task;
  std::uint32_t target;
};

/// Tasks and their ordering. It keeps its memory when cleared, to be refilled at every step.
/// Tasks are numbered from 0 as they are added. Running a graph leaves it as it was.
class Graph {
 public:
  TaskId add(const Task& task, std::function<void(WorkerId)> body);

  /// A task with no body, which ends when the run's Poller reports it: a message, say.
  /// It starts, for the trace, when its dependencies have ended.
  TaskId add_event(const Task& task);

  /// `before` must have been added ahead of `after`, which rules out cycles. Repeats are harmless.
  void depend(TaskId before, TaskId after) {
    if (before >= after || after >= size()) reject_dependency(before, after);
    dependencies_.push_back({before, after});
  }

  /// Tasks that name the same resource run one at a time, in any order. Events hold no resources.
  void conflict(TaskId task, Resource resource);
  void clear();
  void reserve(std::size_t tasks, std::size_t dependencies);

  [[nodiscard]] TaskId size() const { return static_cast<TaskId>(tasks_.size()); }
  [[nodiscard]] std::size_t events() const { return events_; }
  [[nodiscard]] const Task& task(TaskId id) const { return tasks_[id]; }
  [[nodiscard]] const std::function<void(WorkerId)>& body(TaskId id) const { return bodies_[id]; }
  [[nodiscard]] bool is_event(TaskId id) const { return !bodies_[id]; }
  [[nodiscard]] std::span<const Link> dependencies() const { return dependencies_; }
  [[nodiscard]] std::span<const Link> conflicts() const { return conflicts_; }

 private:
  [[noreturn]] void reject_dependency(TaskId before, TaskId after) const;

  std::vector<Task> tasks_;
  std::vector<std::function<void(WorkerId)>> bodies_;
  std::vector<Link> dependencies_;
  std::vector<Link> conflicts_;
  std::size_t events_ = 0;
};

}  // namespace starling::tasks
