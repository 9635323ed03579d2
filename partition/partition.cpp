#include "partition/partition.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "partition/curve.hpp"
#include "partition/metis.hpp"
#include "partition/relabel.hpp"

namespace starling::partition {
namespace {

bool is_weight(double value) { return std::isfinite(value) && value >= 0; }

void check(const CellGraph& graph, int parts, std::span<const int> previous) {
  const std::size_t cells = graph.work.size();
  if (parts < 1) throw RunError("The cells cannot be cut into {} parts.", parts);
  if (graph.memory.size() != cells || (!previous.empty() && previous.size() != cells)) {
    throw RunError("A graph of {} cells has {} memory weights and {} previous owners.", cells,
                   graph.memory.size(), previous.size());
  }
  if (!std::ranges::all_of(graph.work, is_weight) || !std::ranges::all_of(graph.memory, is_weight)) {
    throw RunError("A cell's work or memory is negative or not finite.");
  }
  for (const auto& [a, b, bytes] : graph.edges) {
    if (std::max(a, b) >= cells || !is_weight(bytes)) {
      throw RunError("A graph of {} cells has an edge of {} bytes between {} and {}.", cells, bytes, a, b);
    }
  }
}

/// The worse of the two imbalances, in units of its slack.
double excess(const CellGraph& graph, std::span<const int> owners, int parts) {
  return std::max((slowdown(graph, owners, parts) - 1) / work_slack,
                  (imbalance(graph.memory, owners, parts) - 1) / memory_slack);
}

/// The first of k-way, recursive bisection and the curve that is balanced, or else the least unbalanced.
std::vector<int> best_cut(const CellGraph& graph, int parts) {
  constexpr double balanced = 1.2;  // METIS aims at the slack itself, and often ends just beyond.
  std::vector<int> best = cut_along_curve(graph.work, parts);
  if (parts == 1 || std::ssize(graph.work) <= parts) return best;

  double least = excess(graph, best, parts);
  for (const Method method : {Method::k_way, Method::recursive}) {
    std::optional<std::vector<int>> owners = cut_with_metis(graph, parts, method);
    if (!owners) continue;
    const double found = excess(graph, *owners, parts);
    if (found <= balanced) return std::move(*owners);
    if (found <= least) {
      least = found;
      best = std::move(*owners);
    }
  }
  return best;
}

}  // namespace

std::vector<std::span<const double>> CellGraph::work_by_phase() const {
  constexpr double least_share = 0.005;
  const double total = std::reduce(work.begin(), work.end());
  std::vector<std::span<const double>> found;
  for (const std::vector<double>& phase : phases) {
    if (std::reduce(phase.begin(), phase.end()) > least_share * total) found.emplace_back(phase);
  }
  if (found.empty()) found.emplace_back(work);
  return found;
}

std::vector<int> cut(const CellGraph& graph, int parts, std::span<const int> previous) {
  check(graph, parts, previous);
  std::vector<int> owners = best_cut(graph, parts);
  if (!previous.empty()) relabel(owners, parts, previous, graph.memory);
  return owners;
}

double imbalance(std::span<const double> work, std::span<const int> owners, int parts) {
  std::vector<double> loads(parts);
  for (std::size_t cell = 0; cell < work.size(); ++cell) loads[owners[cell]] += work[cell];
  const double total = std::reduce(loads.begin(), loads.end());
  return total > 0 ? std::ranges::max(loads) / total * parts : 1;
}

double slowdown(const CellGraph& graph, std::span<const int> owners, int parts) {
  double taken = 0, even = 0;
  for (const std::span<const double> phase : graph.work_by_phase()) {
    const double total = std::reduce(phase.begin(), phase.end());
    taken += total * imbalance(phase, owners, parts);
    even += total;
  }
  return even > 0 ? taken / even : 1;
}

}  // namespace starling::partition
