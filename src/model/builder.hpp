#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "comm/message_tasks.hpp"
#include "model/schedule.hpp"

namespace starling::model {

/// Makes a Schedule as the ranks make their graphs. A rank's graph starts when its last one has ended, and
/// its tasks have the priorities that the scheduler would give them.
class Builder {
 public:
  Builder(int ranks, int threads) : threads_(threads), teams_(ranks) {}

  [[nodiscard]] int ranks() const { return static_cast<int>(teams_.size()); }
  [[nodiscard]] int threads() const { return threads_; }

  JobId add_task(int rank, const tasks::Task& estimate, double seconds);

  /// A job with no work.
  JobId add_join(int rank);

  /// Across ranks it takes no time, and has no part in the priorities.
  void depend(JobId before, JobId after);

  /// The tasks that pack and unpack it.
  struct Message {
    JobId send, receive;
  };
  Message add_message(int from, int to, double bytes, comm::Haste haste = comm::Haste::hurries);

  /// Each rank, after its job in `last`, passes its `bytes` to all in log2(ranks) rounds. `last` is moved on.
  void add_gather(std::span<JobId> last, std::vector<double> bytes);

  void end_graphs();

  /// Whole graphs: `seconds`, by rank, in so many equal tasks; and a gather.
  void run_tasks(std::span<const double> seconds, int tasks);
  void run_gather(std::vector<double> bytes);

  Schedule finish() && { return std::move(schedule_); }

 private:
  struct Team {
    tasks::Graph graph;
    std::vector<JobId> jobs;  ///< By task.
    std::optional<JobId> last_end;
  };

  JobId add(const Schedule::Job& job, const tasks::Task& estimate);
  void end_graph(int rank);

  int threads_;
  Schedule schedule_;
  std::vector<Team> teams_;
  std::vector<tasks::TaskId> task_of_;  ///< By job.
};

}  // namespace starling::model
