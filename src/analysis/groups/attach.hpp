#pragma once

#include <span>
#include <vector>

#include "analysis/groups/metric.hpp"
#include "analysis/groups/numbering.hpp"
#include "analysis/groups/tree.hpp"

namespace starling::groups {

/// Points with the row of each, in the tree's order.
struct Numbered {
  const Tree& tree;
  std::span<const Row> rows;
};

/// For each of `points`, the row of the nearest host within `length`. The lower ID breaks a tie.
std::vector<Row> attach(std::span<const Point> points, std::span<const Numbered> hosts, const Metric& metric,
                        double length, tasks::Scheduler& scheduler);

}  // namespace starling::groups
