#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <span>
#include <vector>

#include "tasks/adjacency.hpp"
#include "tasks/conflicts.hpp"
#include "tasks/graph.hpp"
#include "tasks/priorities.hpp"
#include "tasks/queues.hpp"
#include "tasks/scheduler.hpp"
#include "tasks/tracer.hpp"

namespace starling::tasks {

/// The state of one graph's run, and the loop that its workers execute. It keeps its memory between runs,
/// and touches only as much of it as the present graph needs.
class Execution {
 public:
  Execution(std::span<const unsigned> nodes, Stealing stealing, Tracer& tracer);

  /// Takes the memory for a graph of this size without events or conflicts.
  void reserve(std::size_t tasks, std::size_t dependencies);

  /// Queues the tasks that wait for nothing. If `alone`, only worker 0 may call work().
  void prepare(const Graph& graph, Poller* poller, bool alone);

  /// Returns when the last task has ended or any has thrown.
  void work(WorkerId worker) noexcept;

  /// Call it once every worker has returned.
  void rethrow_failure();

  [[nodiscard]] Steals steals() const { return queues_.steals(); }

 private:
  /// An event ends on the second of these, whichever that is.
  enum Milestone : std::uint8_t { unblocked = 1, reported = 2 };

  struct alignas(64) Worker {
    WorkerId id = 0;
    std::vector<TaskId> ended;  ///< Not yet made known to their successors.
    std::vector<TaskId> granted;
  };

  void execute(Worker& worker, TaskId task);
  void poll(Worker& worker);
  void rest(WorkerId worker, Clock::duration idle);
  void propagate(Worker& worker);
  void unblock(Worker& worker, TaskId task);
  void reach(Worker& worker, TaskId event, Milestone milestone);
  void enqueue(TaskId task);
  bool count_down(std::uint32_t& counter) const;

  Tracer& tracer_;
  std::vector<Worker> workers_;
  const Graph* graph_ = nullptr;
  Poller* poller_ = nullptr;
  bool alone_ = true, has_conflicts_ = false;

  Adjacency successors_;
  Priorities priorities_;
  Conflicts conflicts_;
  Queues queues_;
  std::vector<std::uint32_t>
      blockers_;  ///< By task: its dependencies that have not ended, and then its parts.
  std::vector<std::uint32_t>
      parts_taken_;  ///< By task. Only the worker that has taken it from a queue counts.
  std::vector<std::uint8_t> milestones_;
  std::vector<Clock::time_point> unblocked_at_;
  std::atomic<std::size_t> unreported_ = 0;

  alignas(64) std::uint32_t unfinished_ = 0;

  alignas(64) std::mutex poll_mutex_;
  std::vector<TaskId> happened_;

  std::mutex failure_mutex_;
  std::exception_ptr failure_;
};

}  // namespace starling::tasks
