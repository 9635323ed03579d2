#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "tasks/stealing.hpp"
#include "tasks/ticket_set.hpp"

namespace starling::tasks {

/// The ready tasks, in a priority queue for each worker, and the workers that sleep for want of them.
///
/// No wake-up is lost: a sleeper announces itself and then looks for work, a pusher publishes work and
/// then looks for sleepers, and all four accesses are sequentially consistent.
class Queues {
 public:
  /// `nodes` holds each worker's NUMA node.
  Queues(std::span<const unsigned> nodes, Stealing stealing);

  /// Starts empty, for tickets below `limit`. If `alone`, worker 0 gets every task and nothing is locked.
  void open(std::size_t limit, bool alone);

  /// Wakes every worker, and keeps them awake until the next open().
  void close();
  [[nodiscard]] bool closed() const { return closed_; }

  /// The same as push(), before any worker has started.
  void stock(float home, Ticket ticket);

  /// Gives a task to the worker that `home` names, and wakes that worker or one that may steal from it.
  void push(float home, Ticket ticket);

  /// The worker's best task, or else the best of the first victim that has any.
  std::optional<Ticket> pop(WorkerId worker);

  /// Returns when pop() may succeed, the queues close or `limit` has passed.
  void sleep(WorkerId worker, std::optional<std::chrono::microseconds> limit);

  /// Since construction. Call it while no worker runs.
  [[nodiscard]] Steals steals() const;

 private:
  struct alignas(64) Queue {
    std::mutex mutex;
    TicketSet tickets;
    std::atomic<bool> stocked = false;  ///< Whether `tickets` has any, for those who do not hold the mutex.
    std::vector<WorkerId> victims;
    unsigned node = 0;
    Steals steals;  ///< By this queue's worker.

    std::mutex sleep_mutex;
    std::condition_variable alarm;
    std::atomic<bool> asleep = false;

    std::optional<Ticket> take();
    bool wake();
  };

  [[nodiscard]] bool has_work_for(const Queue& own) const;

  std::vector<Queue> queues_;
  bool alone_ = true;
  std::atomic<bool> closed_ = true;
  std::atomic<unsigned> sleepers_ = 0;
};

}  // namespace starling::tasks
