#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tasks/graph.hpp"

namespace starling::model {

using JobId = tasks::TaskId;

/// What all ranks must do, and what waits for what.
struct Schedule {
  struct Job {
    enum class Kind : std::uint8_t {
      task,     ///< Takes a thread of `rank` for `seconds`.
      message,  ///< Carries `bytes` from `rank` to `peer`.
      join      ///< Takes nothing.
    };
    Kind kind = Kind::join;
    int rank = 0, peer = 0;
    std::uint32_t ticket = 0;  ///< Of a rank's ready tasks, the lowest runs first.
    float seconds = 0, bytes = 0;
  };

  std::vector<Job> jobs;
  std::vector<tasks::Link> links;

  JobId add(const Job& job) {
    jobs.push_back(job);
    return static_cast<JobId>(jobs.size() - 1);
  }

  void depend(JobId before, JobId after) { links.push_back({before, after}); }
};

/// A line with the numbers of jobs and links, then one for each job, with its members in order, and one for
/// each link.
std::string to_text(const Schedule& schedule);

}  // namespace starling::model
