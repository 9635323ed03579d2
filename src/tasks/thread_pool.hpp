#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include "numa/machine.hpp"
#include "numa/memory.hpp"
#include "numa/pinning.hpp"
#include "tasks/graph.hpp"

namespace starling::tasks {

/// Pinned threads that sleep between jobs. The thread that owns the pool is worker 0.
class ThreadPool {
 public:
  using Job = std::function<void(WorkerId)>;

  ThreadPool(unsigned workers, numa::Pinning pinning);
  ~ThreadPool();

  /// Each worker's NUMA node. Unpinned workers all count as node 0.
  [[nodiscard]] const std::vector<unsigned>& nodes() const { return nodes_; }

  [[nodiscard]] const numa::Memory::Nodes& system_nodes() const { return system_nodes_; }

  /// Offers the job to every worker, and returns when all who took it have returned. The offer ends with
  /// job(0): on a crowded host, nobody waits for a thread that has yet to get a core. Jobs must not throw.
  void run(const Job& job);

 private:
  void serve(WorkerId worker);
  void stop();

  std::optional<numa::Machine> machine_;
  std::vector<unsigned> nodes_;
  numa::Memory::Nodes system_nodes_;
  std::vector<std::thread> threads_;

  // No mutex, for which all workers would queue twice in each job.
  const Job* job_ = nullptr;
  std::atomic<bool> stopping_ = false;
  alignas(64) std::atomic<std::uint32_t> offer_ =
      0;  ///< Rises as each begins and ends, so it is odd during one.
  alignas(64) std::atomic<std::uint32_t> busy_ = 0;
};

}  // namespace starling::tasks
