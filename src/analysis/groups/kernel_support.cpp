#include "analysis/groups/kernel_support.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <queue>
#include <utility>

namespace starling::groups {
namespace {

constexpr double unit_weight = 0x1p32;

// The supports with 24 significant bits, numbered from 0 upward.
constexpr unsigned spare_bits = 29;
std::uint64_t rung_below(double support) { return std::bit_cast<std::uint64_t>(support) >> spare_bits; }
double support_at(std::uint64_t rung) { return std::bit_cast<double>(rung << spare_bits); }

double shape(const Kernel& kernel, double q) {
  double sum = 0;
  for (const auto& [knot, weight] : kernel.pieces) {
    if (q >= knot) break;
    double term = weight;
    for (int n = 0; n < kernel.power; ++n) term *= knot - q;
    sum += term;
  }
  const auto& c = kernel.polynomial;
  return sum * (c[0] + q * (c[1] + q * (c[2] + q * c[3])));
}

}  // namespace

SupportSolver::SupportSolver(const Kernel& kernel, float eta)
    : kernel_(kernel), wanted_(static_cast<std::uint64_t>(unit_weight * kernel.wanted_weight(eta))) {}

std::uint64_t SupportSolver::weight(std::span<const double> distances, double support) const {
  std::uint64_t sum = 0;
  for (const double r : distances) {
    if (r <= support)
      sum += static_cast<std::uint64_t>(unit_weight * shape(kernel_, r > 0 ? r / support : 0));
  }
  return sum;
}

// False position with the Illinois rule, then bisection if that is slow. The root of the weight grows
// about as the support does.
double SupportSolver::solve(std::span<const double> distances, double limit) const {
  constexpr int most_interpolations = 16;
  const auto excess = [&](std::uint64_t sum) {
    return std::pow(static_cast<double>(sum) / static_cast<double>(wanted_), 1.0 / kernel_.dimension) - 1;
  };
  std::uint64_t low = 0, high = rung_below(limit);
  const std::uint64_t least = weight(distances, 0), most = weight(distances, support_at(high));
  if (least >= wanted_) return 0;
  if (most < wanted_) return support_at(high);

  double below = excess(least), above = excess(most);
  bool was_enough = true;
  for (int tries = 0; high - low > 1; ++tries) {
    std::uint64_t rung = low + (high - low) / 2;
    if (tries < most_interpolations) {
      const double guess = std::lerp(support_at(low), support_at(high), below / (below - above));
      rung = std::clamp(rung_below(guess), low + 1, high - 1);
    }
    const std::uint64_t sum = weight(distances, support_at(rung));
    const bool is_enough = sum >= wanted_;
    (is_enough ? high : low) = rung;
    (is_enough ? above : below) = excess(sum);
    if (std::exchange(was_enough, is_enough) == is_enough && tries > 0) (is_enough ? below : above) /= 2;
  }
  return support_at(high);
}

// Nodes are opened nearest first, so every point is known that is nearer than the next node.
double SupportSolver::search(const Tree& tree, const Metric& metric, const Vec3d& centre, double limit,
                             std::vector<double>& distances) const {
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
      if (weight(distances, support_at(rung_below(gap))) >= wanted_) {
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
  const double support = solve(distances, limit);
  std::erase_if(distances, [&](double r) { return r > support; });
  return support;
}

}  // namespace starling::groups
