#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fmm/series.hpp"
#include "numa/array.hpp"
#include "solvers/coulomb/method.hpp"
#include "solvers/coulomb/morton.hpp"
#include "space/box.hpp"
#include "space/kd_order.hpp"
#include "tasks/scheduler.hpp"

namespace starling::coulomb {

using NodeId = std::uint32_t;
using GroupId = std::uint32_t;
using space::Range;

struct alignas(64) Node {
  Vec3d centre;
  double radius = 0;  ///< Covers its charges. Never zero, nor below a child's.
  Range children, charges;
  GroupId group = 0;

  [[nodiscard]] bool is_leaf() const { return children.size() == 0; }
};

/// The unit of tasks and of ownership: a *cell*, which is a whole subtree, or one node above the cells.
struct Group {
  NodeId root = 0;
  Range descendants;  ///< Of a cell. Parents come before their children.
  GroupId parent = 0;
  bool is_cell = false;
  float home = 0;

  /// Calls `visit(node)`, children first.
  void upward(const auto& visit) const {
    for (NodeId id = descendants.end; id-- > descendants.begin;) visit(id);
    visit(root);
  }
  void downward(const auto& visit) const {
    visit(root);
    for (NodeId id = descendants.begin; id < descendants.end; ++id) visit(id);
  }
};

/// The charges in Morton order, and the tree over them. It depends on nothing but the input.
/// Lengths and charges are in units that are powers of two, and near the extent and the largest charge.
class Tree {
 public:
  static constexpr std::size_t most_charges = 100'000'000;

  /// Node numbers leave 7 bits for an image.
  static constexpr std::size_t most_nodes = 1U << 25U;

  Tree(const Method& method, tasks::Scheduler& scheduler) : method_(method), scheduler_(scheduler) {}

  /// There must be a charge. Throws std::invalid_argument unless all values are finite.
  void build(std::span<const double> positions, std::span<const double> charges);

  [[nodiscard]] std::span<const Node> nodes() const { return nodes_; }
  [[nodiscard]] std::span<const Group> groups() const { return groups_; }  ///< Parents come first.
  [[nodiscard]] double length_unit() const { return length_unit_; }
  [[nodiscard]] double charge_unit() const { return charge_unit_; }
  [[nodiscard]] double box() const { return method_.box / length_unit_; }

  [[nodiscard]] fmm::Charges charges(Range range) const {
    const auto from = [&](std::size_t k) { return columns_[k].span().data() + range.begin; };
    return {from(0), from(1), from(2), from(3), range.size()};
  }
  [[nodiscard]] Vec3d position(std::uint32_t i) const {
    return {columns_[0].span()[i], columns_[1].span()[i], columns_[2].span()[i]};
  }
  [[nodiscard]] std::uint32_t input_index(std::uint32_t i) const { return order_[i].index; }

  /// Throws std::invalid_argument.
  [[noreturn]] void refuse_pair(std::uint32_t i, std::uint32_t j) const;

  /// In the unit of length: the least distance between two charges.
  static constexpr double least_distance = 1e-15;

 private:
  [[nodiscard]] Vec3d given_position(std::size_t index) const;
  [[nodiscard]] space::Box survey();
  [[nodiscard]] Cube root_cube(const space::Box& bounds) const;
  void sort(Range range, const Cube& cube);
  void grow(NodeId id, GroupId above, int shift, Cube cube);
  void split(NodeId id, int shift, Cube cube);
  Cube zoom_in(Range range);
  void fill(const Group& cell);
  void measure(NodeId id);

  const Method& method_;
  tasks::Scheduler& scheduler_;
  std::span<const double> positions_, charges_;
  double length_unit_ = 1, charge_unit_ = 1;
  std::uint32_t leaf_size_ = 0, cell_size_ = 0;

  std::vector<Keyed> order_, spare_;
  std::array<numa::Array<double>, 4> columns_;
  std::vector<Node> nodes_;
  std::vector<space::Box> boxes_;  ///< By node.
  std::vector<Group> groups_;
};

}  // namespace starling::coulomb
