#include "engine/atlas.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace starling::engine {

Atlas::Atlas(space::CellTree top, std::span<const Block> blocks, int rank)
    : tree_(std::move(top)), nodes_(tree_.nodes()) {
  std::size_t nodes = nodes_.size();
  for (BlockId id = 0; id < blocks.size(); ++id) {
    const auto [owner, cells] = blocks[id];
    nodes_[id] = {
        .summary = {}, .block = id, .number = cells_, .is_own = owner == rank, .is_foreign = owner != rank};
    cells_ += cells;
    blocks_.push_back({owner});
    if (owner != rank && cells == 1) open(id, {0});
    if (owner == rank) nodes += 2 * std::size_t{cells} - 2;
  }
  nodes_.reserve(nodes);
  for (NodeId id = tree_.blocks(); id < tree_.nodes(); ++id) {
    const auto [first, second] = tree_.children(id);
    nodes_[id].is_own = is_own(first) || is_own(second);
    nodes_[id].is_foreign = is_foreign(first) || is_foreign(second);
  }
}

void Atlas::open(BlockId block, const space::Shape& shape) {
  auto& [owner, nodes, cells] = blocks_[block];
  nodes = tree_.graft(block, shape);
  nodes_.resize(tree_.nodes(), Node(nodes_[block]));
  for (const NodeId id : nodes) {
    if (!tree_.is_cell(id)) continue;
    nodes_[id].number += static_cast<std::uint32_t>(cells.size());
    nodes_[id].own_number = static_cast<std::uint32_t>(own_cells_.size() + cells.size());
    cells.push_back(id);
  }
  if (!is_own(block)) return;
  own_blocks_.push_back(block);
  own_cells_.insert(own_cells_.end(), cells.begin(), cells.end());
}

void Atlas::set(NodeId node, const Summary& summary) {
  nodes_[node].summary = summary;
  nodes_[node].changed = edition_;
}

void Atlas::merge_children(NodeId node) {
  const auto [first, second] = tree_.children(node);
  set(node, merge((*this)[first], (*this)[second]));
}

std::vector<CellId> Atlas::own_among(std::span<const CellId> cells) const {
  std::vector<CellId> own;
  std::ranges::copy_if(cells, std::back_inserter(own), [&](CellId cell) { return is_own(cell); });
  return own;
}

}  // namespace starling::engine
