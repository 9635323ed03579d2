#include "analysis/groups/tree.hpp"

#include <algorithm>
#include <utility>

namespace starling::groups {

Tree::Tree(std::vector<Point> points, tasks::Scheduler& scheduler) : points_(std::move(points)) {
  constexpr std::size_t most_tasks = 256;
  nodes_.push_back({{}, 0, static_cast<std::uint32_t>(points_.size())});
  for (std::size_t level = 0; level < nodes_.size();) {
    std::vector<std::uint32_t> middles(nodes_.size() - level);
    const std::size_t count = std::min(middles.size(), most_tasks);
    const tasks::Task each{"fof tree", 5.0F * static_cast<float>(points_.size()) / static_cast<float>(count)};
    scheduler.for_each(each, count, [&](std::size_t task, tasks::WorkerId) {
      for (std::size_t i = middles.size() * task / count; i < middles.size() * (task + 1) / count; ++i) {
        middles[i] = split(nodes_[level + i]);
      }
    });
    for (const std::uint32_t middle : middles) {
      const Node node = nodes_[level++];
      if (middle == node.begin || middle == node.end) continue;
      nodes_[level - 1].children = static_cast<std::uint32_t>(nodes_.size());
      nodes_.push_back({{}, node.begin, middle});
      nodes_.push_back({{}, middle, node.end});
    }
  }
}

std::uint32_t Tree::split(Node& node) {
  constexpr std::uint32_t leaf_size = 16;
  const std::span<Point> mine = std::span(points_).subspan(node.begin, node.size());
  for (const Point& point : mine) node.box.add(point.position);
  if (node.size() <= leaf_size) return node.end;

  const int axis = node.box.longest_axis();
  const double middle = node.box.centre()[axis];
  const auto above = std::ranges::partition(mine, [&](const Point& p) { return p.position[axis] < middle; });
  return node.end - static_cast<std::uint32_t>(above.size());
}

}  // namespace starling::groups
