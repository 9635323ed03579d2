#pragma once

#include <cstdint>
#include <vector>

#include "tasks/adjacency.hpp"
#include "tasks/graph.hpp"

namespace starling::tasks {

/// A task's position in the order of priority. Of two ready tasks, the one with the lower ticket runs first.
using Ticket = std::uint32_t;

/// Orders a graph's tasks. First come those that lead to an awaited task, the earliest of those first, which
/// leaves the others to fill this rank's own waits. Then come the urgent, and then the rest, each by the
/// costliest path from the task to the graph's end. Last come those with a turn.
/// Paths are compared coarsely and ties go to the lower TaskId, so that tasks added together, which
/// share data, also run together.
class Priorities {
 public:
  void assign(const Graph& graph, const Adjacency& successors);

  [[nodiscard]] Ticket ticket(TaskId task) const { return tickets_[task]; }
  [[nodiscard]] TaskId task(Ticket ticket) const { return tasks_[ticket]; }

 private:
  /// Fills paths_ and returns the longest.
  float measure_paths(const Graph& graph, const Adjacency& successors);

  /// Sets each class to the rank of the first awaited task that it leads to, and to their number, which it
  /// returns, if there is none.
  std::uint32_t find_deadlines(const Graph& graph, const Adjacency& successors);

  std::vector<float> paths_;
  std::vector<std::uint32_t> classes_;
  std::vector<Ticket> next_;  ///< By class.
  std::vector<Ticket> tickets_;
  std::vector<TaskId> tasks_;
};

}  // namespace starling::tasks
