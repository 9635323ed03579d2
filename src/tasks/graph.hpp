#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <variant>
#include <vector>

#include "base/untouched.hpp"

namespace starling::tasks {

using TaskId = std::uint32_t;

/// Anything that two tasks may not hold at once. Numbers are the caller's, and should be small.
using Resource = std::uint32_t;

/// Index of the thread that runs a task, below Scheduler::workers(). It selects scratch memory.
using WorkerId = unsigned;

struct Task {
  const char* kind = "";   ///< A string literal: the name in traces and time tables.
  float cost = 1;          ///< Estimated nanoseconds, of each of its parts.
  float home = 0;          ///< Where its data lives, in [0, 1): workers divide that range, in NUMA order.
  bool urgent = false;     ///< Once ready it runs ahead of the critical path: it frees memory, say.
  bool awaited = false;    ///< By another rank. It and all that leads to it go first.
  std::uint32_t turn = 0;  ///< Above 0 it goes last, by turn and not by path, unless it is urgent.
};

/// A task's work in `count` parts, at least one, which several workers may run at once.
struct Parts {
  std::function<void(std::uint32_t part, WorkerId)> body;
  std::uint32_t count;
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
  TaskId add(const Task& task, Parts parts);

  /// Returns the first of `count` new tasks. Each must be defined before the run, from any thread.
  TaskId add_blanks(std::size_t count);
  void define(TaskId blank, const Task& task, Parts parts);

  /// A task with no body, which ends when the run's Poller reports it: a message, say.
  /// It starts, for the trace, when its dependencies have ended.
  TaskId add_event(const Task& task);

  /// `before` must have been added ahead of `after`, which rules out cycles. Repeats are harmless.
  void depend(TaskId before, TaskId after) {
    if (before >= after || after >= size()) reject_dependency(before, after);
    dependencies_.push_back({before, after});
  }

  /// Tasks that name the same resource run one at a time, in any order. Events, and tasks of several parts,
  /// hold no resources.
  void conflict(TaskId task, Resource resource);

  /// The bodies are destroyed only when others take their places.
  void clear();
  void reserve(std::size_t tasks, std::size_t dependencies);

  [[nodiscard]] TaskId size() const { return static_cast<TaskId>(tasks_.size()); }
  [[nodiscard]] std::size_t events() const { return events_; }
  [[nodiscard]] const Task& task(TaskId id) const { return tasks_[id]; }
  [[nodiscard]] bool is_event(TaskId id) const { return parts_[id] == 0; }
  [[nodiscard]] std::uint32_t parts(TaskId id) const { return parts_[id]; }
  [[nodiscard]] std::span<const Link> dependencies() const { return dependencies_; }
  [[nodiscard]] std::span<const Link> conflicts() const { return conflicts_; }

  void run(TaskId id, std::uint32_t part, WorkerId worker) const;

 private:
  using Body = std::variant<std::monostate, std::function<void(WorkerId)>, decltype(Parts::body)>;

  [[noreturn]] void reject_dependency(TaskId before, TaskId after) const;

  Untouched<Task> tasks_;
  Untouched<std::uint32_t> parts_;
  std::vector<Body> bodies_;
  std::vector<Link> dependencies_;
  std::vector<Link> conflicts_;
  std::size_t events_ = 0;
};

}  // namespace starling::tasks
