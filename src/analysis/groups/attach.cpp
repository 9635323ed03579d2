#include "analysis/groups/attach.hpp"

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>

namespace starling::groups {
namespace {

struct Search {
  const Metric& metric;
  Vec3d position;
  double distance;       ///< Squared, to the best host so far.
  std::uint64_t id = 0;  ///< No ID is below it, so the first host must be strictly within reach.
  Row row = no_row;

  [[nodiscard]] double gap(const Tree::Node& node) const {
    return metric.gap({position, position}, node.box);
  }

  void enter(const Numbered& hosts, const Tree::Node& node) {
    if (node.is_leaf()) {
      for (std::uint32_t i = node.begin; i < node.end; ++i) consider(hosts.tree.points()[i], hosts.rows[i]);
      return;
    }
    std::pair near{gap(hosts.tree.lower(node)), &hosts.tree.lower(node)};
    std::pair far{gap(hosts.tree.upper(node)), &hosts.tree.upper(node)};
    if (far.first < near.first) std::swap(near, far);
    if (near.first <= distance) enter(hosts, *near.second);
    if (far.first <= distance) enter(hosts, *far.second);
  }

  void consider(const Point& host, Row its_row) {
    const double its_distance = metric.between(position, host.position);
    if (std::tie(its_distance, host.id) >= std::tie(distance, id)) return;
    distance = its_distance;
    id = host.id;
    row = its_row;
  }
};

}  // namespace

std::vector<Row> attach(std::span<const Point> points, std::span<const Numbered> hosts, const Metric& metric,
                        double length, tasks::Scheduler& scheduler) {
  constexpr std::size_t batch = 1024;
  std::vector<Row> rows(points.size());
  scheduler.for_each({"fof attach", 300.0F * batch}, (points.size() + batch - 1) / batch,
                     [&](std::size_t task, tasks::WorkerId) {
                       for (std::size_t i = task * batch; i < std::min(points.size(), (task + 1) * batch);
                            ++i) {
                         Search search{metric, points[i].position, length * length};
                         for (const Numbered& part : hosts) search.enter(part, part.tree.root());
                         rows[i] = search.row;
                       }
                     });
  return rows;
}

}  // namespace starling::groups
