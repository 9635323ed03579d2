#pragma once

#include <vector>

#include "solvers/xs/kernel.hpp"
#include "solvers/xs_command/problem.hpp"
#include "tasks/scheduler.hpp"

namespace starling::xs {

struct Answer {
  Query query;
  Sigmas sums;
};

struct Tally {
  std::uint64_t lookups = 0, scores = 0;
  std::vector<Answer> witnesses;  ///< A few thousand, from all over the run.

  [[nodiscard]] std::uint64_t checksum() const { return scores % 999'983; }
};

/// Makes all the lookups of a problem. A batch is one step of as many particles as the kernel takes.
Tally transport(const Problem& problem, Kernel& kernel, tasks::Scheduler& scheduler);

}  // namespace starling::xs
