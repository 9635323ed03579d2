#include "partition/refine.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "partition/metis.hpp"

namespace starling::partition {
namespace {

/// The prices, as shares of all work, of cutting every edge and of moving every cell.
constexpr double price_of_traffic = 0.12, price_of_moving = 0.03;
constexpr int most_sweeps = 12;

/// The load of each part in one phase, and a smooth stand-in for the largest. Near `fair`, its slope is
/// `price`.
class Loads {
 public:
  Loads(std::span<const double> weights, std::span<const int> owners, int parts, double price,
        double free_share)
      : weights_(weights), loads_(parts), price_(price) {
    for (std::size_t cell = 0; cell < weights.size(); ++cell) loads_[owners[cell]] += weights[cell];
    fair_ = std::max(std::reduce(loads_.begin(), loads_.end()) / parts, std::ranges::max(weights));
    free_ = free_share * fair_;
    find_lightest();
  }

  [[nodiscard]] double price_of_move(std::size_t cell, int from, int to) const {
    const double weight = weights_[cell];
    if (weight == 0) return 0;
    return strain(loads_[to] + weight) - strain(loads_[to]) + strain(loads_[from] - weight) -
           strain(loads_[from]);
  }

  void move(std::size_t cell, int from, int to) {
    loads_[from] -= weights_[cell];
    loads_[to] += weights_[cell];
    if (to == lightest_) find_lightest();
  }

  [[nodiscard]] int lightest() const { return lightest_; }

 private:
  [[nodiscard]] double strain(double load) const {
    const double ratio = std::max(load, free_) / fair_;
    return price_ * fair_ * (ratio * ratio) * (ratio * ratio) / 4;
  }

  void find_lightest() { lightest_ = static_cast<int>(std::ranges::min_element(loads_) - loads_.begin()); }

  std::span<const double> weights_;
  std::vector<double> loads_;
  double price_, fair_, free_;
  int lightest_ = 0;
};

class Refinement {
 public:
  Refinement(const CellGraph& graph, int parts, std::span<int> owners)
      : graph_(graph), owners_(owners), neighbours_(owners.size()), sizes_(parts) {
    const double work = std::reduce(graph.work.begin(), graph.work.end());
    const double memory = std::reduce(graph.memory.begin(), graph.memory.end());
    for (const std::span<const double> phase : graph.work_by_phase())
      loads_.emplace_back(phase, owners, parts, 1, 0);
    if (memory > 0) loads_.emplace_back(graph.memory, owners, parts, work / memory, 1 + memory_slack);
    for (const int owner : owners) ++sizes_[owner];

    double bytes = 0;
    for (const CellGraph::Edge& edge : graph.edges) bytes += edge.a != edge.b ? edge.bytes : 0;
    for (const auto& [a, b, crossing] : graph.edges) {
      if (a == b || crossing == 0) continue;
      const double price = price_of_traffic * work * (crossing / bytes);
      neighbours_[a].push_back({b, price});
      neighbours_[b].push_back({a, price});
    }
  }

  /// Returns whether the cell has moved.
  bool improve(std::size_t cell) {
    const int from = owners_[cell];
    if (sizes_[from] == 1) return false;
    std::map<int, double> ties;
    for (const auto& [other, price] : neighbours_[cell]) ties[owners_[other]] += price;
    for (const Loads& loads : loads_) ties.try_emplace(loads.lightest());

    const double at_home = ties[from];
    int best = from;
    double least = -price_of_moving * graph_.work[cell];
    for (const auto& [to, tie] : ties) {
      double price = at_home - tie;
      for (const Loads& loads : loads_) price += loads.price_of_move(cell, from, to);
      if (to != from && price < least) std::tie(best, least) = std::pair(to, price);
    }
    if (best == from) return false;

    for (Loads& loads : loads_) loads.move(cell, from, best);
    --sizes_[from];
    ++sizes_[best];
    owners_[cell] = best;
    return true;
  }

 private:
  struct Neighbour {
    std::uint32_t cell;
    double price;  ///< Of having it in another part.
  };

  const CellGraph& graph_;
  std::span<int> owners_;
  std::vector<Loads> loads_;
  std::vector<std::vector<Neighbour>> neighbours_;
  std::vector<std::size_t> sizes_;
};

}  // namespace

void refine(const CellGraph& graph, int parts, std::span<int> owners) {
  if (owners.empty()) return;
  Refinement refinement(graph, parts, owners);
  bool moved = true;
  for (int sweep = 0; moved && sweep < most_sweeps; ++sweep) {
    moved = false;
    for (std::size_t cell = 0; cell < owners.size(); ++cell) moved |= refinement.improve(cell);
  }
}

}  // namespace starling::partition
