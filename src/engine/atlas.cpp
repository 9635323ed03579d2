#include "engine/atlas.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace starling::engine {

Atlas::Atlas(space::CellTree tree, std::vector<int> owners, int rank)
    : tree_(std::move(tree)), owners_(std::move(owners)), own_(tree_.nodes()), summaries_(tree_.nodes()) {
  for (NodeId node = 0; node < tree_.nodes(); ++node) {
    own_[node] = tree_.is_cell(node) ? owners_[node] == rank
                                     : own_[tree_.children(node)[0]] || own_[tree_.children(node)[1]];
  }
}

void Atlas::update(std::span<const Report> reports) {
  std::vector<CellId> changed;
  for (const Report& report : reports) {
    summaries_[report.cell] = report.summary;
    changed.push_back(report.cell);
  }
  for (const NodeId node : tree_.ancestors(changed)) {
    const auto [first, second] = tree_.children(node);
    summaries_[node] = merge(summaries_[first], summaries_[second]);
  }
}

std::vector<CellId> Atlas::own_among(std::span<const CellId> cells) const {
  std::vector<CellId> own;
  std::ranges::copy_if(cells, std::back_inserter(own), [&](CellId cell) { return is_own(cell); });
  return own;
}

std::vector<CellId> Atlas::active_cells(Bin active) const {
  std::vector<CellId> cells;
  tree_.walk([&](NodeId node) {
    if (summaries_[node].lowest > active) return false;
    if (tree_.is_cell(node)) cells.push_back(node);
    return true;
  });
  return cells;
}

}  // namespace starling::engine
