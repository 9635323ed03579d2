#include "space/regions.hpp"

#include <optional>
#include <utility>

namespace starling::space {
namespace {

constexpr int max_depth = 3 * 48;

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
std::optional<CellTree::NodeId> join_below(const Regions& regions, Regions::Id id, CellId& next,
                                           CellTree& tree) {
  if (regions[id].count == 0) return std::nullopt;
  if (regions[id].is_leaf()) return next++;
  const auto lower = join_below(regions, regions[id].lower, next, tree);
  const auto upper = join_below(regions, regions[id].lower + 1, next, tree);
  if (lower && upper) return tree.join(*lower, *upper);
  return lower ? lower : upper;
}

}  // namespace

Regions::Id Regions::half_holding(Id parent, const Vec3d& point) const {
  const Id lower = regions_[parent].lower;
  const int axis = regions_[parent].box.longest_axis();
  return point[axis] < regions_[lower].box.high[axis] ? lower : lower + 1;
}

Regions::Id Regions::leaf_holding(const Vec3d& point) const {
  Id id = 0;
  while (!regions_[id].is_leaf()) id = half_holding(id, point);
  return id;
}

std::vector<Regions::Id> Regions::prune(std::uint64_t capacity) {
  // Halves come after their parent, so this goes upward. A parent takes the owner of its fuller half.
  for (Id id = size(); id-- > 0;) {
    Region& region = regions_[id];
    if (region.is_leaf()) continue;
    const Region& lower = regions_[region.lower];
    const Region& upper = regions_[region.lower + 1];
    region.count = lower.count + upper.count;
    region.owner = (lower.count >= upper.count ? lower : upper).owner;
  }

  std::vector<Id> covering(size());
  std::vector<Region> kept{regions_.front()};
  for (Id id = 0; id < size(); ++id) {
    const Region& region = regions_[id];
    if (region.is_leaf()) continue;
    const bool stays_split = region.count > capacity;
    kept[covering[id]].lower = stays_split ? static_cast<Id>(kept.size()) : 0;
    for (const Id half : {region.lower, region.lower + 1}) {
      covering[half] = stays_split ? static_cast<Id>(kept.size()) : covering[id];
      if (stays_split) kept.push_back(regions_[half]);
    }
  }
  regions_ = std::move(kept);
  return covering;
}

bool Regions::can_split(Id leaf) const { return regions_[leaf].depth < max_depth; }

void Regions::split(Id leaf) {
  const Region parent = regions_[leaf];
  const int axis = parent.box.longest_axis();
  Region lower{.box = parent.box, .depth = parent.depth + 1, .owner = parent.owner};
  Region upper = lower;
  lower.box.high[axis] = upper.box.low[axis] = parent.box.centre()[axis];
  regions_[leaf].lower = size();
  regions_.insert(regions_.end(), {lower, upper});
}

std::vector<Regions::Id> Regions::occupied_leaves() const {
  std::vector<Id> found;
  list_occupied(*this, 0, found);
  return found;
}

CellTree Regions::cell_tree() const {
  CellTree tree(static_cast<std::uint32_t>(occupied_leaves().size()));
  CellId next = 0;
  join_below(*this, 0, next, tree);
  return tree;
}

}  // namespace starling::space
