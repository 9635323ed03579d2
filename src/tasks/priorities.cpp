#include "tasks/priorities.hpp"

#include <algorithm>
#include <numeric>

namespace starling::tasks {
namespace {

constexpr std::uint32_t levels = 8;

/// 0 for the paths nearest to the longest. A quotient that is not a number goes last.
std::uint32_t level_of(float path, float longest) {
  const float shortfall = (1 - path / longest) * levels;
  return shortfall < levels ? static_cast<std::uint32_t>(shortfall) : levels - 1;
}

}  // namespace

float Priorities::measure_paths(const Graph& graph, const Adjacency& successors) {
  paths_.resize(graph.size());
  float longest = 0;
  for (TaskId id = graph.size(); id-- > 0;) {
    float rest = 0;
    for (const TaskId next : successors[id]) rest = std::max(rest, paths_[next]);
    paths_[id] = rest + std::max(0.0F, graph.task(id).cost);
    longest = std::max(longest, paths_[id]);
  }
  return longest;
}

std::uint32_t Priorities::find_deadlines(const Graph& graph, const Adjacency& successors) {
  std::uint32_t awaited = 0;
  for (TaskId id = 0; id < graph.size(); ++id) awaited += graph.task(id).awaited ? 1 : 0;
  classes_.assign(graph.size(), awaited);
  for (TaskId id = graph.size(), rank = awaited; awaited > 0 && id-- > 0;) {
    if (graph.task(id).awaited) classes_[id] = --rank;
    for (const TaskId next : successors[id]) classes_[id] = std::min(classes_[id], classes_[next]);
  }
  return awaited;
}

void Priorities::assign(const Graph& graph, const Adjacency& successors) {
  const float longest = measure_paths(graph, successors);
  const std::uint32_t awaited = find_deadlines(graph, successors);
  tickets_.resize(graph.size());
  tasks_.resize(graph.size());

  const auto class_of = [&](TaskId id) {
    const Task& task = graph.task(id);
    if (task.urgent) return level_of(paths_[id], longest);
    return task.turn == 0 ? levels + level_of(paths_[id], longest) : 2 * levels - 1 + task.turn;
  };

  // A counting sort, which is stable.
  next_.assign(awaited + 2 * levels, 0);
  for (TaskId id = 0; id < graph.size(); ++id) {
    if (classes_[id] == awaited) classes_[id] += class_of(id);
    if (classes_[id] >= next_.size()) next_.resize(classes_[id] + 1);
    ++next_[classes_[id]];
  }
  std::exclusive_scan(next_.begin(), next_.end(), next_.begin(), Ticket{0});
  for (TaskId id = 0; id < graph.size(); ++id) {
    tickets_[id] = next_[classes_[id]]++;
    tasks_[tickets_[id]] = id;
  }
}

}  // namespace starling::tasks
