#include "partition/recutter.hpp"

#include <algorithm>

#include "partition/metis.hpp"
#include "partition/refine.hpp"

namespace starling::partition {
namespace {

constexpr double tolerated_decline = 1.5;

/// The share of all bytes that crosses between parts.
double traffic(const CellGraph& graph, std::span<const int> owners) {
  double crossing = 0, all = 0;
  for (const auto& [a, b, bytes] : graph.edges) {
    all += bytes;
    if (owners[a] != owners[b]) crossing += bytes;
  }
  return all > 0 ? crossing / all : 0;
}

}  // namespace

bool Recutter::adjust(const CellGraph& graph, int parts, std::span<int> owners) const {
  if (traffic_ < 0) return false;
  refine(graph, parts, owners);
  return slowdown(graph, owners, parts) - 1 <= tolerated_decline * std::max(loss_, work_slack) &&
         traffic(graph, owners) <= tolerated_decline * traffic_;
}

std::vector<int> Recutter::cut_anew(const CellGraph& graph, int parts, std::span<const int> present) {
  std::vector<int> owners = cut(graph, parts, present);
  refine(graph, parts, owners);
  anneal(graph, parts, owners);
  refine(graph, parts, owners);
  loss_ = slowdown(graph, owners, parts) - 1;
  traffic_ = traffic(graph, owners);
  return owners;
}

}  // namespace starling::partition
