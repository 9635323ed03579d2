#include "solvers/coulomb/ownership.hpp"

#include "partition/partition.hpp"

namespace starling::coulomb {

void Ownership::cut(double translation_cost, double pair_cost) {
  if (world_.size() == 1) return;
  const std::span<const Group> groups = tree_.groups();
  std::vector<std::uint32_t> vertex(groups.size());
  partition::CellGraph graph;
  for (GroupId id = 0; id < groups.size(); ++id) {
    if (!groups[id].is_cell) continue;
    const Lists::OfGroup& lists = lists_.of_group(id);
    vertex[id] = static_cast<std::uint32_t>(graph.work.size());
    graph.work.push_back(translation_cost * lists.translations + pair_cost * lists.pairs);
    graph.memory.push_back(tree_.nodes()[groups[id].root].charges.size());
  }
  for (GroupId id = 0; id < groups.size(); ++id) {
    for (const NodeId guest : lists_.of_group(id).guests) {
      const Node& leaf = tree_.nodes()[guest];
      graph.edges.push_back({vertex[id], vertex[leaf.group], 4.0 * sizeof(double) * leaf.charges.size()});
    }
  }
  const std::vector<int> parts = partition::cut(graph, world_.size());
  owners_.resize(groups.size());
  for (GroupId id = 0; id < groups.size(); ++id) owners_[id] = parts[vertex[id]];
}

std::vector<Range> Ownership::multipoles(int from, int to) const {
  const std::span<const Group> groups = tree_.groups();
  std::vector<bool> is_opened(groups.size());
  for (GroupId id = 0; id < groups.size(); ++id) {
    if (!computes(to, id)) continue;
    for (const GroupId source : lists_.of_group(id).far_groups) is_opened[source] = true;
  }
  std::vector<Range> nodes;
  for (GroupId id = 0; id < groups.size(); ++id) {
    if (!groups[id].is_cell || owner(id) != from) continue;
    nodes.push_back({groups[id].root, groups[id].root + 1});
    if (is_opened[id]) nodes.push_back(groups[id].descendants);
  }
  return nodes;
}

}  // namespace starling::coulomb
