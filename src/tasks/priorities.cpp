#include "tasks/priorities.hpp"

#include <algorithm>
#include <numeric>

namespace starling::tasks {
namespace {

constexpr std::size_t most_levels = 64;

/// Few levels keep neighbouring tasks together. More are needed where the longest path takes a noticeable
/// `share` of the run, or else it might start late and end alone. A share that is not a number gets few.
std::uint32_t levels_for(double share) {
  constexpr double fewest = 8, most = most_levels, per_share = 400;
  return static_cast<std::uint32_t>(std::min(std::max(fewest, per_share * share), most));
}

/// 0 for the paths nearest to the longest. A quotient that is not a number goes last.
std::uint32_t level_of(float path, float longest, std::uint32_t levels) {
  const float shortfall = (1 - path / longest) * static_cast<float>(levels);
  return shortfall < static_cast<float>(levels) ? static_cast<std::uint32_t>(shortfall) : levels - 1;
}

}  // namespace

Priorities::Extent Priorities::look_ahead(const Graph& graph, const Adjacency& successors) {
  ahead_.resize(graph.size());
  Extent extent;
  for (TaskId id = graph.size(); id-- > 0;) {
    Ahead ahead{.path = 0, .haste = graph.task(id).awaited ? ++extent.awaited : 0};
    for (const TaskId next : successors[id])
      ahead = {std::max(ahead.path, ahead_[next].path), std::max(ahead.haste, ahead_[next].haste)};
    const float cost = std::max(0.0F, graph.task(id).cost);
    ahead.path += cost;
    extent.work += cost * static_cast<float>(graph.parts(id));
    extent.longest = std::max(extent.longest, ahead.path);
    ahead_[id] = ahead;
  }
  return extent;
}

void Priorities::assign(const Graph& graph, const Adjacency& successors, unsigned workers) {
  const Extent extent = look_ahead(graph, successors);
  const std::uint32_t levels = levels_for(static_cast<double>(extent.longest) * (workers - 1) / extent.work);
  tickets_.resize(graph.size());
  tasks_.resize(graph.size());

  const auto class_of = [&](TaskId id) {
    if (ahead_[id].haste > 0) return extent.awaited - ahead_[id].haste;
    const Task& task = graph.task(id);
    const std::uint32_t level = level_of(ahead_[id].path, extent.longest, levels);
    if (task.urgent) return extent.awaited + level;
    return extent.awaited + (task.turn == 0 ? levels + level : 2 * levels - 1 + task.turn);
  };

  // A counting sort, which is stable. A task's ticket holds its class meanwhile.
  next_.assign(extent.awaited + 2 * most_levels, 0);  // So that a later graph needs no more memory.
  for (TaskId id = 0; id < graph.size(); ++id) {
    const std::uint32_t sort = tickets_[id] = class_of(id);
    if (sort >= next_.size()) next_.resize(sort + 1);
    ++next_[sort];
  }
  std::exclusive_scan(next_.begin(), next_.end(), next_.begin(), Ticket{0});
  for (TaskId id = 0; id < graph.size(); ++id) {
    tickets_[id] = next_[tickets_[id]]++;
    tasks_[tickets_[id]] = id;
  }
}

}  // namespace starling::tasks
