#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>

#include "tasks/graph.hpp"

namespace starling::tasks {

/// Independent jobs, as one task in parts for each worker, so that adding them takes no time for each job.
class Loop {
 public:
  /// Runs the jobs from `begin` up to `end`.
  using Body = std::function<void(std::size_t begin, std::size_t end, WorkerId)>;

  Loop(std::size_t jobs, Body body) : jobs_(jobs), body_(std::move(body)) {}

  /// `describe(job)` gives a typical job's Task. The loop must last until the graph has run.
  void add_to(Graph& graph, unsigned workers, const auto& describe) const {
    const std::size_t tasks = std::min<std::size_t>(workers, jobs_);
    for (std::size_t i = 0; i < tasks; ++i) {
      const auto first = static_cast<std::uint32_t>(jobs_ * i / tasks);
      const auto count = static_cast<std::uint32_t>(jobs_ * (i + 1) / tasks - first);
      Task task = describe(first + count / 2);
      task.cost *= static_cast<float>(count) / static_cast<float>(parts_of(count));
      const auto run = [this, first, count](std::size_t part, WorkerId worker) {
        body_(first + count * part / parts_of(count), first + count * (part + 1) / parts_of(count), worker);
      };
      graph.add(task, Parts{run, parts_of(count)});
    }
  }

 private:
  static std::uint32_t parts_of(std::uint32_t jobs) { return std::min(jobs, 64U); }

  std::size_t jobs_;
  Body body_;
};

}  // namespace starling::tasks
