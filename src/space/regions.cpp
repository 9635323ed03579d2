#include "space/regions.hpp"

#include <optional>
#include <utility>

namespace starling::space {
namespace {

void list_occupied(const Regions& regions, Regions::Id id, std::vector<Regions::Id>& found) {
  if (regions[id].count == 0) return;
  if (regions[id].is_leaf()) {
    found.push_back(id);
    return;
  }
  list_occupied(regions, regions[id].lower, found);
  list_occupied(regions, regions[id].lower + 1, found);
}

/// A region with an empty half makes no node of its own.
std::optional<CellTree::NodeId> join_below(const Regions& regions, Regions::Id id, TopLeafId& next,
                                           CellTree& tree) {
  if (regions[id].count == 0) return std::nullopt;
  if (regions[id].is_leaf()) return next++;
  const auto lower = join_below(regions, regions[id].lower, next, tree);
  const auto upper = join_below(regions, regions[id].lower + 1, next, tree);
  if (lower && upper) return tree.join(*lower, *upper);
  return lower ? lower : upper;
}

}  // namespace

std::array<Region, 2> Region::halves() const {
  const auto [axis, place] = middle();
  Region lower{box, depth + 1}, upper = lower;
  lower.box.high[axis] = upper.box.low[axis] = place;
  return {lower, upper};
}

Regions::Id Regions::half_holding(Id parent, const Vec3d& point) const {
  return nodes_[parent].lower + (nodes_[parent].middle().is_above(point) ? 0 : 1);
}

Regions::Id Regions::leaf_holding(const Vec3d& point) const {
  Id id = 0;
  while (!nodes_[id].is_leaf()) id = half_holding(id, point);
  return id;
}

std::vector<Regions::Id> Regions::prune(const std::function<bool(const Node&)>& needs_split) {
  // Halves come after their parent, so this goes upward. A parent takes the owner of its fuller half.
  for (Id id = size(); id-- > 0;) {
    Node& region = nodes_[id];
    if (region.is_leaf()) continue;
    const Node& lower = nodes_[region.lower];
    const Node& upper = nodes_[region.lower + 1];
    region.count = lower.count + upper.count;
    region.weight = lower.weight + upper.weight;
    region.owner = (lower.count >= upper.count ? lower : upper).owner;
  }

  std::vector<Id> covering(size());
  std::vector<Node> kept{nodes_.front()};
  for (Id id = 0; id < size(); ++id) {
    const Node& region = nodes_[id];
    if (region.is_leaf()) continue;
    const bool stays_split = needs_split(region);
    kept[covering[id]].lower = stays_split ? static_cast<Id>(kept.size()) : 0;
    for (const Id half : {region.lower, region.lower + 1}) {
      covering[half] = stays_split ? static_cast<Id>(kept.size()) : covering[id];
      if (stays_split) kept.push_back(nodes_[half]);
    }
  }
  nodes_ = std::move(kept);
  return covering;
}

void Regions::split(Id leaf) {
  nodes_[leaf].lower = size();
  for (const Region& half : nodes_[leaf].halves()) nodes_.push_back({half, 0, nodes_[leaf].owner});
}

std::vector<Regions::Id> Regions::occupied_leaves() const {
  std::vector<Id> found;
  list_occupied(*this, 0, found);
  return found;
}

CellTree Regions::top() const {
  CellTree tree(static_cast<std::uint32_t>(occupied_leaves().size()));
  TopLeafId next = 0;
  join_below(*this, 0, next, tree);
  return tree;
}

}  // namespace starling::space
