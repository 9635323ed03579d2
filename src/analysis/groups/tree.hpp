#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "space/box.hpp"
#include "tasks/scheduler.hpp"

namespace starling::groups {

struct Point {
  Vec3d position;  ///< Wrapped into a periodic box.
  std::uint64_t id = 0;
  double mass = 0;
  std::uint32_t slot = 0;  ///< Its place in the order in which it came.
};

/// A binary tree that halves each node's bounds, so that no node stretches across a void for long.
class Tree {
 public:
  struct Node {
    space::Box box;
    std::uint32_t begin = 0, end = 0;  ///< Its points.
    std::uint32_t children = 0;        ///< The first of two, or 0.

    [[nodiscard]] std::uint32_t size() const { return end - begin; }
    [[nodiscard]] bool is_leaf() const { return children == 0; }
  };

  Tree(std::vector<Point> points, tasks::Scheduler& scheduler);

  [[nodiscard]] std::span<const Point> points() const { return points_; }
  [[nodiscard]] std::uint32_t size() const { return root().size(); }
  [[nodiscard]] const Node& root() const { return nodes_.front(); }
  [[nodiscard]] const Node& lower(const Node& node) const { return nodes_[node.children]; }
  [[nodiscard]] const Node& upper(const Node& node) const { return nodes_[node.children + 1]; }

  /// Visits nodes from the root down, and enters those for which `visit` returns true. None is empty.
  template <class Visit>
  void descend(const Visit& visit) const {
    if (size() > 0) descend(root(), visit);
  }

  /// The highest nodes that are leaves or satisfy `is_small`. They hold every point once, in order.
  template <class Test>
  [[nodiscard]] std::vector<Node> cover(const Test& is_small) const {
    std::vector<Node> found;
    descend([&](const Node& node) {
      const bool stop = node.is_leaf() || is_small(node);
      if (stop) found.push_back(node);
      return !stop;
    });
    return found;
  }

 private:
  template <class Visit>
  void descend(const Node& node, const Visit& visit) const {
    if (!visit(node) || node.is_leaf()) return;
    descend(lower(node), visit);
    descend(upper(node), visit);
  }

  /// Sets the node's bounds and returns where its upper child begins: at either end, if it is a leaf.
  std::uint32_t split(Node& node);

  std::vector<Point> points_;
  std::vector<Node> nodes_;
};

}  // namespace starling::groups
