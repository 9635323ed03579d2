#include "tasks/graph.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace starling::tasks {

TaskId Graph::add(const Task& task, std::function<void(WorkerId)> body) {
  if (!body) throw std::logic_error(fmt::format("The task \"{}\" has no body.", task.kind));
  tasks_.push_back(task);
  bodies_.push_back(std::move(body));
  return size() - 1;
}

TaskId Graph::add_event(const Task& task) {
  tasks_.push_back(task);
  bodies_.emplace_back();
  ++events_;
  return size() - 1;
}

void Graph::conflict(TaskId task, Resource resource) {
  if (task >= size() || is_event(task)) {
    throw std::logic_error(fmt::format("Task {} cannot hold a resource: it is absent or an event.", task));
  }
  conflicts_.push_back({task, resource});
}

void Graph::clear() {
  tasks_.clear();
  bodies_.clear();
  dependencies_.clear();
  conflicts_.clear();
  events_ = 0;
}

void Graph::reserve(std::size_t tasks, std::size_t dependencies) {
  tasks_.reserve(tasks);
  bodies_.reserve(tasks);
  dependencies_.reserve(dependencies);
}

void Graph::reject_dependency(TaskId before, TaskId after) const {
  throw std::logic_error(fmt::format(
      "Task {} cannot wait for task {} in a graph of {}: a task waits only for those added ahead of it.",
      after, before, size()));
}

}  // namespace starling::tasks
