#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "comm/world.hpp"
#include "domain/load_stats.hpp"
#include "domain/memory_policy.hpp"
#include "domain/rebuild/top_leaves.hpp"
#include "tasks/scheduler.hpp"

namespace starling::engine {

/// What a rank runs on. No result depends on it.
struct Runtime {
  comm::World world;
  tasks::Scheduler& scheduler;
  JobSize job{};
  MemoryPolicy memory{};
  bool shares_cores = true;  ///< Whether a thread may lose its core to another in the middle of a task.

  /// In a run that is recorded for the scaling model: the threads of all ranks that its task graphs are for.
  std::optional<std::uint64_t> modelled_threads{};

  mutable LoadStats load_stats{};  ///< Since they were last published.

  [[nodiscard]] std::uint64_t planned_threads() const { return modelled_threads.value_or(job.threads); }
  [[nodiscard]] bool plans_for_threads() const { return scheduler.workers() > 1 || modelled_threads; }
  [[nodiscard]] bool plans_for_ranks() const { return world.size() > 1 || modelled_threads; }

  /// Whether the plan must hold for any owners of the cells, so that every source of a task is listed.
  [[nodiscard]] bool plans_for_any_owners() const { return modelled_threads.has_value(); }

  /// From any task.
  void count_message(const comm::Bytes& bytes) const {
    ++std::atomic_ref(load_stats.most_messages);
    std::atomic_ref(load_stats.bytes) += bytes.size();
  }
};

}  // namespace starling::engine
