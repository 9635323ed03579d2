#include "tasks/conflicts.hpp"

#include <cstddef>

namespace starling::tasks {

void Conflicts::assign(const Graph& graph) {
  needs_.assign(graph.size(), graph.conflicts());
  behind_.resize(graph.size());
  for (const Link& need : graph.conflicts()) {
    if (need.target >= locks_.size()) locks_.resize(std::size_t{need.target} + 1);
    locks_[need.target] = {};
  }
}

bool Conflicts::take_or_wait(TaskId task) {
  for (const Resource resource : needs_[task]) {
    Lock& lock = locks_[resource];
    if (lock.holder == nobody || lock.holder == task) continue;
    (lock.first == nobody ? lock.first : behind_[lock.last]) = task;
    lock.last = task;
    behind_[task] = nobody;
    return false;
  }
  for (const Resource resource : needs_[task]) locks_[resource].holder = task;
  return true;
}

bool Conflicts::acquire(TaskId task) {
  if (needs_[task].empty()) return true;
  const std::lock_guard guard(mutex_);
  return take_or_wait(task);
}

void Conflicts::release(TaskId task, std::vector<TaskId>& granted) {
  if (needs_[task].empty()) return;
  const std::lock_guard guard(mutex_);
  for (const Resource resource : needs_[task]) locks_[resource].holder = nobody;
  for (const Resource resource : needs_[task]) {
    Lock& lock = locks_[resource];
    while (lock.holder == nobody && lock.first != nobody) {
      const TaskId next = lock.first;
      lock.first = behind_[next];
      if (take_or_wait(next)) granted.push_back(next);
    }
  }
}

}  // namespace starling::tasks
