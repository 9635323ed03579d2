#pragma once

#include <functional>
#include <thread>
#include <utility>
#include <vector>

#include "tasks/scheduler.hpp"

namespace starling::tasks {

/// A task costly enough that a graph which holds it is shared among the workers.
constexpr Task heavy{.kind = "heavy", .cost = Scheduler::inline_cost};

inline void nothing(WorkerId /*worker*/) {}

/// Waits without a deadline: a scheduler that never makes the condition true fails by the suite's time-out.
inline void await(const std::function<bool()>& condition) {
  while (!condition()) std::this_thread::yield();
}

class PollWith : public Poller {
 public:
  explicit PollWith(std::function<void(std::vector<TaskId>&)> function) : function_(std::move(function)) {}
  void poll(std::vector<TaskId>& happened) override { function_(happened); }

 private:
  std::function<void(std::vector<TaskId>&)> function_;
};

}  // namespace starling::tasks
