#pragma once

#include <cstdint>
#include <vector>

#include "analysis/groups/disjoint_sets.hpp"
#include "analysis/groups/metric.hpp"
#include "analysis/groups/tree.hpp"
#include "tasks/graph.hpp"

namespace starling::groups {

/// Unites the points of trees that are nearer to each other than the linking length.
///
/// A node that is smaller than that length is a clique: its points are united without a test, and one link
/// settles a pair of cliques. So the cost per point does not grow with the density.
class Linker {
 public:
  Linker(const Metric& metric, double length) : metric_(metric), reach_(length * length) {}

  /// A tree whose points are members of the sets from `first` on.
  struct Part {
    const Tree* tree = nullptr;
    std::uint32_t first = 0;
  };

  /// Makes the tree's points members, and adds the tasks that link them among themselves.
  Part add(const Tree& tree, tasks::Graph& graph);

  /// Adds the tasks that link two parts. They must run after those of add().
  void join(const Part& a, const Part& b, tasks::Graph& graph);

  [[nodiscard]] DisjointSets& sets() { return sets_; }

 private:
  struct Branch;

  [[nodiscard]] bool is_clique(const Tree::Node& node) const { return Metric::span(node.box) < reach_; }
  [[nodiscard]] std::vector<Tree::Node> patches(const Tree& tree) const;

  void link_within(const Branch& branch);
  void link_onward(const Branch& patch, const Branch& rest);
  void link_between(const Branch& a, const Branch& b);
  void link_to_branch(const Vec3d& position, std::uint32_t member, const Branch& branch);
  void link_point(const Vec3d& position, std::uint32_t member, const Branch& leaf, std::uint32_t from);

  Metric metric_;
  double reach_;  ///< The square of the linking length.
  DisjointSets sets_;
};

}  // namespace starling::groups
