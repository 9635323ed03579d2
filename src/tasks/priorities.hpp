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
/// share data, also run together. The more `workers` share a graph, the finer the comparison.
class Priorities {
 public:
  void assign(const Graph& graph, const Adjacency& successors, unsigned workers);

  [[nodiscard]] Ticket ticket(TaskId task) const { return tickets_[task]; }
  [[nodiscard]] TaskId task(Ticket ticket) const { return tasks_[ticket]; }

 private:
  /// What a task leads to.
  struct Ahead {
    float path;           ///< The costliest.
    std::uint32_t haste;  ///< The first awaited task, counted from the last, or 0 for none.
  };

  struct Extent {
    float longest = 0;
    double work = 0;
    std::uint32_t awaited = 0;
  };

  Extent look_ahead(const Graph& graph, const Adjacency& successors);

  Untouched<Ahead> ahead_;
  std::vector<Ticket> next_;  ///< By class.
  Untouched<Ticket> tickets_;
  Untouched<TaskId> tasks_;
};

}  // namespace starling::tasks
