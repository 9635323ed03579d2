#include "tasks/priorities.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <numeric>

namespace starling::tasks {
namespace {

constexpr std::size_t levels = 8;

/// 0 for the paths nearest to the longest. A quotient that is not a number goes last.
std::size_t level_of(float path, float longest) {
  const float shortfall = (1 - path / longest) * levels;
  return shortfall < levels ? static_cast<std::size_t>(shortfall) : levels - 1;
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

void Priorities::assign(const Graph& graph, const Adjacency& successors) {
  const float longest = measure_paths(graph, successors);
  classes_.resize(graph.size());
  tickets_.resize(graph.size());
  tasks_.resize(graph.size());

  // A counting sort, which is stable.
  std::array<Ticket, 2 * levels> next{};
  for (TaskId id = 0; id < graph.size(); ++id) {
    const std::size_t level = level_of(paths_[id], longest);
    classes_[id] = static_cast<std::uint8_t>(graph.task(id).urgent ? level : levels + level);
    ++next[classes_[id]];
  }
  std::exclusive_scan(next.begin(), next.end(), next.begin(), Ticket{0});
  for (TaskId id = 0; id < graph.size(); ++id) {
    tickets_[id] = next[classes_[id]]++;
    tasks_[tickets_[id]] = id;
  }
}

}  // namespace starling::tasks
