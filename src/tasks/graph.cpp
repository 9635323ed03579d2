#include "tasks/graph.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace starling::tasks {
namespace {

[[noreturn]] void reject_body(const Task& task) {
  throw std::logic_error(fmt::format("The task \"{}\" has no body.", task.kind));
}

}  // namespace

TaskId Graph::add_blanks(std::size_t count) {
  const TaskId first = size();
  tasks_.resize(first + count);
  parts_.resize(first + count);
  if (bodies_.size() < size()) bodies_.resize(size());
  return first;
}

void Graph::define(TaskId blank, const Task& task, Parts parts) {
  if (!parts.body || parts.count == 0) reject_body(task);
  tasks_[blank] = task;
  parts_[blank] = parts.count;
  bodies_[blank] = std::move(parts.body);
}

TaskId Graph::add(const Task& task, Parts parts) {
  if (!parts.body || parts.count == 0) reject_body(task);
  const TaskId id = add_blanks(1);
  define(id, task, std::move(parts));
  return id;
}

TaskId Graph::add(const Task& task, std::function<void(WorkerId)> body) {
  if (!body) reject_body(task);
  const TaskId id = add_blanks(1);
  tasks_[id] = task;
  parts_[id] = 1;
  bodies_[id] = std::move(body);
  return id;
}

TaskId Graph::add_event(const Task& task) {
  const TaskId id = add_blanks(1);
  tasks_[id] = task;
  parts_[id] = 0;
  ++events_;
  return id;
}

void Graph::run(TaskId id, std::uint32_t part, WorkerId worker) const {
  if (const auto* whole = std::get_if<std::function<void(WorkerId)>>(&bodies_[id])) return (*whole)(worker);
  std::get<decltype(Parts::body)>(bodies_[id])(part, worker);
}

void Graph::conflict(TaskId task, Resource resource) {
  if (task >= size() || parts(task) != 1) {
    throw std::logic_error(
        fmt::format("Task {} cannot hold a resource: it is absent, an event or in parts.", task));
  }
  conflicts_.push_back({task, resource});
}

void Graph::clear() {
  tasks_.clear();
  parts_.clear();
  dependencies_.clear();
  conflicts_.clear();
  events_ = 0;
}

void Graph::reserve(std::size_t tasks, std::size_t dependencies) {
  tasks_.reserve(tasks);
  parts_.reserve(tasks);
  bodies_.reserve(tasks);
  dependencies_.reserve(dependencies);
}

void Graph::reject_dependency(TaskId before, TaskId after) const {
  throw std::logic_error(fmt::format(
      "Task {} cannot wait for task {} in a graph of {}: a task waits only for those added ahead of it.",
      after, before, size()));
}

}  // namespace starling::tasks
