#include "domain/global_tree.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <ranges>
#include <utility>

namespace starling::engine {

void GlobalTree::reset(space::CellTree top, std::span<const TopLeaf> top_leaves, int rank) {
  topology_ = std::move(top);
  nodes_.assign(topology_.nodes(), {});
  summaries_.assign(topology_.nodes(), {});
  top_leaves_.resize(top_leaves.size());
  own_top_leaves_.clear();
  version_ = cells_ = 0;
  std::uint32_t own_cells = 0;
  for (TopLeafId id = 0; id < top_leaves.size(); ++id) {
    const auto [owner, cells] = top_leaves[id];
    nodes_[id] = {.top_leaf = id,
                  .number = cells_,
                  .own_number = own_cells,
                  .is_own = owner == rank,
                  .is_foreign = owner != rank};
    cells_ += cells;
    top_leaves_[id].clear(owner);
    if (owner != rank) continue;
    own_top_leaves_.push_back(id);
    own_cells += cells;
  }
  for (NodeId id = topology_.top_leaves(); id < topology_.nodes(); ++id) {
    const auto [first, second] = topology_.children(id);
    nodes_[id].is_own = is_own(first) || is_own(second);
    nodes_[id].is_foreign = is_foreign(first) || is_foreign(second);
  }

  own_cells_.resize(own_cells);
  // Untouched, so it takes no memory until other ranks' subtrees fill it.
  const std::size_t with_charts =
      std::bit_ceil(2 * std::min<std::size_t>(cells_, 16 * (own_cells + top_leaves.size())));
  topology_.reserve(with_charts);
  nodes_.reserve(with_charts);
  summaries_.reserve(with_charts);
  for (TopLeafId id = 0; id < top_leaves.size(); ++id) {
    if (is_own(id) || top_leaves[id].cells == 1) make_room(id);
    if (!is_own(id) && top_leaves[id].cells == 1) open(id, {0});
  }
}

void GlobalTree::make_room(TopLeafId top_leaf) {
  if (top_leaves_[top_leaf].room) return;
  top_leaves_[top_leaf].room = topology_.make_room(cells_under(top_leaf));
  nodes_.resize(topology_.nodes());
  summaries_.resize(topology_.nodes());
}

void GlobalTree::open(TopLeafId top_leaf, const space::Shape& shape) {
  auto& [owner, room, nodes, cells] = top_leaves_[top_leaf];
  nodes = topology_.graft(top_leaf, shape, room.value());
  for (const NodeId id : nodes | std::views::drop(1)) nodes_[id] = nodes_[top_leaf];
  for (const NodeId id : nodes) {
    if (!topology_.is_cell(id)) continue;
    nodes_[id].number += static_cast<std::uint32_t>(cells.size());
    nodes_[id].own_number += static_cast<std::uint32_t>(cells.size());
    if (is_own(top_leaf)) own_cells_[nodes_[id].own_number] = id;
    cells.push_back(id);
  }
}

void GlobalTree::set(NodeId node, const Summary& summary) {
  summaries_[node] = summary;
  nodes_[node].measured = version_ + 1;
}

void GlobalTree::merge_children(NodeId node) {
  const auto [first, second] = topology_.children(node);
  set(node, merge((*this)[first], (*this)[second]));
}

std::vector<std::span<const CellId>> GlobalTree::by_top_leaf(std::span<const CellId> cells) const {
  std::vector<std::span<const CellId>> runs;
  for (; !cells.empty(); cells = cells.subspan(runs.back().size())) {
    const auto is_alike = [this, top_leaf = top_leaf_of(cells[0])](CellId id) {
      return top_leaf_of(id) == top_leaf;
    };
    runs.emplace_back(cells.begin(), std::ranges::partition_point(cells, is_alike));
  }
  return runs;
}

TopLeafId GlobalTree::top_leaf_holding(std::uint32_t number) const {
  const std::span top_leaves = std::span(nodes_).first(top_leaves_.size());
  return std::prev(std::ranges::upper_bound(top_leaves, number, {}, &Node::number))->top_leaf;
}

CellId GlobalTree::cell_numbered(std::uint32_t number) const {
  const TopLeafId top_leaf = top_leaf_holding(number);
  return top_leaves_[top_leaf].cells.at(number - nodes_[top_leaf].number);
}

std::vector<CellId> GlobalTree::united(std::span<const CellId> some, std::span<const CellId> others) const {
  const auto number_of = [this](CellId id) { return number(id); };
  std::vector<CellId> all;
  std::ranges::set_union(some, others, std::back_inserter(all), {}, number_of, number_of);
  return all;
}

}  // namespace starling::engine
