#include "solvers/coulomb/tree.hpp"

#include <bit>
#include <cmath>
#include <numbers>

#include "base/refuse.hpp"
#include "simd/buffer.hpp"
#include "solvers/coulomb/room.hpp"

namespace starling::coulomb {
namespace {

/// A solve has at least this many cells, and up to eight times as many, within these sizes.
constexpr std::uint32_t wanted_cells = 24, least_cell = 200, largest_cell = 8192;

/// Expansions of a line or a sheet converge slowly towards its ends, so a node counts as a cube of its
/// longest side.
constexpr double radius_over_side = 0.5 * std::numbers::sqrt3;

/// The most charges of a leaf, over the mean that is aimed at.
constexpr double leaf_slack = 1.35;

double power_of_two_above(double size, const char* what) {
  if (size > 0 && (size <= 1e-100 || size >= 1e100)) {
    refuse("The {} is {}. Choose units in which it is from 1e-100 to 1e100.", what, size);
  }
  return size > 0 ? std::ldexp(2.0, std::ilogb(size)) : 1;
}

}  // namespace

[[gnu::always_inline]] inline Vec3d Tree::given_position(std::size_t index) const {
  Vec3d position{positions_[3 * index], positions_[3 * index + 1], positions_[3 * index + 2]};
  if (const double box = method_.box; box > 0) {
    for (double* x : {&position.x, &position.y, &position.z}) {
      if (*x < 0 || *x >= box) *x = std::fmod(*x, box) + (*x < 0 ? box : 0);
    }
  }
  return position;
}

/// Checks the input, sets the units, and returns the bounds in the user's.
space::Box Tree::survey() {
  if (charges_.size() > most_charges) refuse("There are {} charges, and the limit is 10^8.", charges_.size());
  space::Box bounds;
  double largest = 0;
  for (std::size_t i = 0; i < charges_.size(); ++i) {
    const Vec3d position{positions_[3 * i], positions_[3 * i + 1], positions_[3 * i + 2]};
    if (!std::isfinite(position.x + position.y + position.z + charges_[i])) {
      refuse("Charge {} is {} at ({}, {}, {}). All must be finite.", i, charges_[i], position.x, position.y,
             position.z);
    }
    bounds.add(position);
    largest = std::max(largest, std::abs(charges_[i]));
  }
  if (method_.box > 0) bounds = {{}, Vec3d::all(method_.box)};
  if (norm(bounds.centre()) >= 1e150)
    refuse("The charges are over 1e150 from the origin. Move them nearer to it.");
  length_unit_ = power_of_two_above(bounds.longest_side(), "extent of the charges");
  charge_unit_ = power_of_two_above(largest, "largest charge");
  return bounds;
}

/// Cubic leaves have the fewest neighbours. The root is made so much too large that, if the charges fill
/// their bounds evenly, the cubes of some level hold the right number.
Cube Tree::root_cube(const space::Box& bounds) const {
  const double side = bounds.longest_side() > 0 ? bounds.longest_side() : 1;
  const Vec3d shape = bounds.sides() * (1 / side);
  const double leaves = leaf_slack * static_cast<double>(charges_.size()) / leaf_size_;
  const double across = std::round(std::cbrt(leaves / (shape.x * shape.y * shape.z)));
  const bool can_enlarge = method_.separation == 0 && across >= 1 && across < Cube::boxes;
  if (!can_enlarge) return {bounds.low, side};
  return {bounds.low, side * (1 + 1e-9) * std::bit_ceil(static_cast<unsigned>(across)) / across};
}

void Tree::build(std::span<const double> positions, std::span<const double> charges) {
  positions_ = positions;
  charges_ = charges;
  const space::Box bounds = survey();
  const auto count = static_cast<std::uint32_t>(charges.size());
  leaf_size_ = method_.sums_directly(count) ? std::max(method_.leaf_size, least_cell) : method_.leaf_size;
  const Cube cube = root_cube(bounds);
  order_.resize(count);
  spare_.resize(count);
  for (std::uint32_t i = 0; i < count; ++i) order_[i].index = i;
  sort({0, count}, cube);

  cell_size_ = std::clamp(count / wanted_cells, least_cell, largest_cell);
  nodes_.assign(1, {.centre = {}, .children = {}, .charges = {0, count}});
  groups_.clear();
  grow(0, 0, Cube::bits, cube);
  boxes_.resize(nodes_.size());
  leave_room(nodes_);
  leave_room(boxes_);
  leave_room(groups_);

  for (numa::Array<double>& column : columns_) {
    if (column.size() < count + simd::max_width) column = {scheduler_.memory(), count + simd::max_width};
  }
  const float cost = 15.0F * static_cast<float>(count) / static_cast<float>(groups_.size());
  scheduler_.for_each({.kind = "tree", .cost = cost}, groups_.size(), [this](std::size_t g, tasks::WorkerId) {
    if (groups_[g].is_cell) fill(groups_[g]);
  });
  for (std::size_t g = groups_.size(); g-- > 0;) {
    if (!groups_[g].is_cell) measure(groups_[g].root);
  }
}

void Tree::sort(Range range, const Cube& cube) {
  const double scale = Cube::boxes / cube.side;
  for (std::uint32_t i = range.begin; i < range.end; ++i) {
    spare_[i] = {cube.key_of(given_position(order_[i].index), scale), order_[i].index};
  }
  sort_by_key(std::span(spare_).subspan(range.begin, range.size()),
              std::span(order_).subspan(range.begin, range.size()));
}

/// Makes the subtree of a node whose keys differ only in their last `shift` bits. `above` is its parent's
/// group.
void Tree::grow(NodeId id, GroupId above, int shift, Cube cube) {
  Node& node = nodes_[id];
  const bool is_uniform = method_.separation > 0;
  const bool is_leaf =
      is_uniform ? shift == Cube::bits - 3 * method_.depth : node.charges.size() <= leaf_size_;
  const double side = cube.side_at(shift) / length_unit_;
  if (is_uniform) {
    node.centre = cube.centre_at(order_[node.charges.begin].key, shift) * (1 / length_unit_);
    node.radius = radius_over_side * side;
  } else if (is_leaf) {
    node.radius = std::max(side / Cube::boxes, least_distance);
  }

  const bool starts_group = id == 0 || !groups_[above].is_cell;
  const GroupId group = node.group = starts_group ? static_cast<GroupId>(groups_.size()) : above;
  const auto first = static_cast<NodeId>(nodes_.size());
  if (starts_group) {
    const double middle = node.charges.begin + 0.5 * node.charges.size();
    groups_.push_back({id,
                       {},
                       above,
                       is_leaf || node.charges.size() <= cell_size_,
                       static_cast<float>(middle / order_.size())});
  }
  if (!is_leaf) split(id, shift, cube);
  if (starts_group && groups_[group].is_cell)
    groups_[group].descendants = {first, static_cast<NodeId>(nodes_.size())};
}

/// Into up to eight children, or fewer if that suffices to make leaves.
void Tree::split(NodeId id, int shift, Cube cube) {
  const Range range = nodes_[id].charges;
  int bits = 3;
  if (method_.separation == 0) {
    if (order_[range.begin].key == order_[range.end - 1].key) cube = zoom_in(range);
    shift = std::bit_width(order_[range.begin].key ^ order_[range.end - 1].key);
    const auto halvings = static_cast<int>(std::bit_width((range.size() - 1) / leaf_size_));
    bits = std::min((shift - 1) % 3 + 1, halvings);
  }
  shift -= bits;

  const auto first = static_cast<NodeId>(nodes_.size());
  for (std::uint32_t begin = range.begin; begin < range.end; begin = nodes_.back().charges.end) {
    const auto is_inside = [&, box = order_[begin].key >> shift](const Keyed& item) {
      return item.key >> shift == box;
    };
    const auto end = std::partition_point(order_.begin() + begin, order_.begin() + range.end, is_inside);
    nodes_.push_back(
        {.centre = {}, .children = {}, .charges = {begin, static_cast<std::uint32_t>(end - order_.begin())}});
  }
  if (nodes_.size() > most_nodes) refuse("The tree has more than 2^25 nodes. Lower its depth.");
  const Range children = nodes_[id].children = {first, static_cast<NodeId>(nodes_.size())};
  for (NodeId child = children.begin; child < children.end; ++child)
    grow(child, nodes_[id].group, shift, cube);
}

/// Gives new keys to charges that share one, within their own bounds.
Cube Tree::zoom_in(Range range) {
  space::Box bounds;
  for (std::uint32_t i = range.begin; i < range.end; ++i) bounds.add(given_position(order_[i].index));
  const Cube cube{bounds.low, bounds.longest_side()};
  if (cube.side < 0.5 * least_distance * length_unit_) refuse_pair(range.begin, range.begin + 1);
  sort(range, cube);
  return cube;
}

void Tree::fill(const Group& cell) {
  constexpr std::uint32_t ahead = 32;
  const Range range = nodes_[cell.root].charges;
  const double per_length = 1 / length_unit_, per_charge = 1 / charge_unit_;
  const auto column = [&](std::size_t k) { return columns_[k].span().data(); };
  double *const x = column(0), *const y = column(1), *const z = column(2), *const q = column(3);
  for (std::uint32_t i = range.begin; i < range.end; ++i) {
    const std::size_t soon = order_[std::min(i + ahead, range.end - 1)].index;
    __builtin_prefetch(&positions_[3 * soon]);
    __builtin_prefetch(&positions_[3 * soon + 2]);
    __builtin_prefetch(&charges_[soon]);
    const Vec3d position = given_position(order_[i].index) * per_length;
    x[i] = position.x;
    y[i] = position.y;
    z[i] = position.z;
    q[i] = charges_[order_[i].index] * per_charge;
  }
  cell.upward([&](NodeId id) { measure(id); });
}

/// After its children.
void Tree::measure(NodeId id) {
  if (method_.separation > 0) return;
  Node& node = nodes_[id];
  space::Box box;
  if (node.is_leaf()) {
    for (std::uint32_t i = node.charges.begin; i < node.charges.end; ++i) box.add(position(i));
  }
  for (NodeId child = node.children.begin; child < node.children.end; ++child) {
    box.add(boxes_[child]);
    node.radius = std::max(node.radius, nodes_[child].radius);
  }
  boxes_[id] = box;
  node.centre = box.centre();
  node.radius = std::max(node.radius, radius_over_side * box.longest_side());
}

void Tree::refuse_pair(std::uint32_t i, std::uint32_t j) const {
  refuse("Charges {} and {} are at one point, to within 1e-15 of the extent. Merge them or move them apart.",
         std::min(input_index(i), input_index(j)), std::max(input_index(i), input_index(j)));
}

}  // namespace starling::coulomb
