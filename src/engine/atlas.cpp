#include "engine/atlas.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <ranges>
#include <utility>

namespace starling::engine {

void Atlas::reset(space::CellTree top, std::span<const Block> blocks, int rank) {
  tree_ = std::move(top);
  nodes_.assign(tree_.nodes(), {});
  summaries_.assign(tree_.nodes(), {});
  blocks_.resize(blocks.size());
  own_blocks_.clear();
  edition_ = cells_ = 0;
  std::uint32_t own_cells = 0;
  for (BlockId id = 0; id < blocks.size(); ++id) {
    const auto [owner, cells] = blocks[id];
    nodes_[id] = {.block = id,
                  .number = cells_,
                  .own_number = own_cells,
                  .is_own = owner == rank,
                  .is_foreign = owner != rank};
    cells_ += cells;
    blocks_[id].clear(owner);
    if (owner != rank) continue;
    own_blocks_.push_back(id);
    own_cells += cells;
  }
  for (NodeId id = tree_.blocks(); id < tree_.nodes(); ++id) {
    const auto [first, second] = tree_.children(id);
    nodes_[id].is_own = is_own(first) || is_own(second);
    nodes_[id].is_foreign = is_foreign(first) || is_foreign(second);
  }

  own_cells_.resize(own_cells);
  // Untouched, so it takes no memory until charts fill it.
  const std::size_t with_charts =
      std::bit_ceil(2 * std::min<std::size_t>(cells_, 16 * (own_cells + blocks.size())));
  tree_.reserve(with_charts);
  nodes_.reserve(with_charts);
  summaries_.reserve(with_charts);
  for (BlockId id = 0; id < blocks.size(); ++id) {
    if (is_own(id) || blocks[id].cells == 1) make_room(id);
    if (!is_own(id) && blocks[id].cells == 1) open(id, {0});
  }
}

void Atlas::make_room(BlockId block) {
  if (blocks_[block].room) return;
  blocks_[block].room = tree_.make_room(cells_under(block));
  nodes_.resize(tree_.nodes());
  summaries_.resize(tree_.nodes());
}

void Atlas::open(BlockId block, const space::Shape& shape) {
  auto& [owner, room, nodes, cells] = blocks_[block];
  nodes = tree_.graft(block, shape, room.value());
  for (const NodeId id : nodes | std::views::drop(1)) nodes_[id] = nodes_[block];
  for (const NodeId id : nodes) {
    if (!tree_.is_cell(id)) continue;
    nodes_[id].number += static_cast<std::uint32_t>(cells.size());
    nodes_[id].own_number += static_cast<std::uint32_t>(cells.size());
    if (is_own(block)) own_cells_[nodes_[id].own_number] = id;
    cells.push_back(id);
  }
}

void Atlas::set(NodeId node, const Summary& summary) {
  summaries_[node] = summary;
  nodes_[node].measured = edition_ + 1;
}

void Atlas::merge_children(NodeId node) {
  const auto [first, second] = tree_.children(node);
  set(node, merge((*this)[first], (*this)[second]));
}

std::vector<std::span<const CellId>> Atlas::by_block(std::span<const CellId> cells) const {
  std::vector<std::span<const CellId>> runs;
  for (; !cells.empty(); cells = cells.subspan(runs.back().size())) {
    const auto is_alike = [this, block = block_of(cells[0])](CellId id) { return block_of(id) == block; };
    runs.emplace_back(cells.begin(), std::ranges::partition_point(cells, is_alike));
  }
  return runs;
}

BlockId Atlas::block_holding(std::uint32_t number) const {
  const std::span blocks = std::span(nodes_).first(blocks_.size());
  return std::prev(std::ranges::upper_bound(blocks, number, {}, &Node::number))->block;
}

CellId Atlas::cell_numbered(std::uint32_t number) const {
  const BlockId block = block_holding(number);
  return blocks_[block].cells.at(number - nodes_[block].number);
}

}  // namespace starling::engine
