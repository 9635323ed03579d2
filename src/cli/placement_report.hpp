#pragma once

#include <string>
#include <string_view>

#include "numa/energy.hpp"
#include "numa/memory.hpp"
#include "tasks/scheduler.hpp"

// The lines that tell where a run's pages and tasks went, and what energy it took.
namespace starling::cli {

/// Of all ranks, only the first warns that the system refuses a policy.
inline tasks::SchedulerOptions for_rank(tasks::SchedulerOptions options, int rank) {
  options.quiet = rank != 0;
  return options;
}

std::string pages_line(std::string_view what, const numa::Census& census);
std::string steals_line(const tasks::Steals& steals);
std::string energy_line(const numa::Energy& energy);

}  // namespace starling::cli
