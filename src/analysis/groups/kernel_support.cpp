#include "analysis/groups/kernel_support.hpp"

#include <cmath>
#include <functional>
#include <queue>
#include <utility>

namespace starling::groups {

// Nodes are opened nearest first, so every point is known that is nearer than the next node.
double find_support(const sph::PointKernel& kernel, const Tree& tree, const Metric& metric,
                    const Vec3d& centre, double limit, std::vector<double>& distances) {
  using Entry = std::pair<double, const Tree::Node*>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> closed;
  const auto add = [&](const Tree::Node& node) {
    closed.emplace(metric.gap({centre, centre}, node.box), &node);
  };
  if (tree.size() > 0) add(tree.root());

  distances.clear();
  for (std::size_t next_test = 64; !closed.empty();) {
    const double gap = std::sqrt(closed.top().first);
    const Tree::Node& node = *closed.top().second;
    if (gap > limit) break;
    if (distances.size() >= next_test) {
      next_test = distances.size() + distances.size() / 4;
      if (kernel.is_filled(distances, gap)) {
        limit = gap;
        break;
      }
    }
    closed.pop();
    if (node.is_leaf()) {
      for (const Point& point : tree.points().subspan(node.begin, node.size())) {
        distances.push_back(std::sqrt(metric.between(centre, point.position)));
      }
    } else {
      add(tree.lower(node));
      add(tree.upper(node));
    }
  }
  std::erase_if(distances, [&](double r) { return r > limit; });
  const double support = kernel.solve(distances, limit);
  std::erase_if(distances, [&](double r) { return r > support; });
  return support;
}

}  // namespace starling::groups
