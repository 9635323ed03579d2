#include <algorithm>

#include "physics/gravity/traversal.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "physics/gravity/frontier.cpp"
#include <hwy/foreach_target.h>

#include "physics/gravity/opening-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::fmm::HWY_NAMESPACE {
namespace {

/// A traversal need not open a source that passes for the whole cell, or for a node of targets of the
/// source's own size anywhere in the cell.
HWY_INLINE Mask stays_sealed(const Seen& source, const TargetGroup& cell, const Opening& opening) {
  return either(accepts(source, distance_to_centre(source), cell.place.radius, cell.tolerance, opening),
                accepts(source, distance_to_box(source, cell), source.radius, cell.tolerance, opening));
}

/// Whether the second of those tests passes for every cell in the top leaf's box, with a margin for rounding.
HWY_INLINE Mask stays_sealed_for_top_leaf(Seen source, const TargetGroup& top_leaf, const Opening& opening) {
  const Floats distance = 0.99F * distance_to_box(source, top_leaf);
  // Well within the cut, the error of truncation grows with the distance: at most in proportion.
  if (opening.truncation) source.mass *= max(steepest_split * opening.truncation->cut / distance, 1.0F);
  return accepts(source, distance, source.radius, top_leaf.tolerance, opening);
}

}  // namespace

/// For a top leaf it is given the `wanted` subtrees, and stops at the top leaves.
Frontier descend(const Forest& forest, const space::CellTree& tree, const Opening& opening,
                 const Outline& targets, const Wanted* wanted) {
  const bool for_top_leaf = wanted != nullptr;
  TargetGroup cell{.place = {}, .tolerance = targets.tolerance};
  cell.place.set_centre(targets.box.centre());
  cell.place.half = (0.5 * targets.box.sides()).as<float>();
  cell.place.radius = static_cast<float>(norm(cell.place.half));
  cell.place.softening = forest.nodes()[targets.node].softening;

  Frontier frontier;
  NodeList level, sealed, failed;
  std::vector<NodeId> next;
  constexpr std::size_t usual_count = 120;
  simd::make_room(usual_count, level.ids, sealed.ids, failed.ids);
  next.reserve(2 * usual_count);
  frontier.open.reserve(2 * usual_count);
  for (next.push_back(tree.root()); !next.empty();) {
    assign(level, next);
    failed.count = 0;
    NodeId* sealed_end = extend(sealed, level.count);
    NodeId* failed_end = extend(failed, level.count);
    for (std::size_t i = 0; i < level.count; i += width) {
      Seen source = look_at(forest, &level.ids[i], cell, opening);
      const Mask felt = in_range(source, level.count - i, cell, opening);
      const Mask passes = for_top_leaf ? stays_sealed_for_top_leaf(source, cell, opening)
                                       : stays_sealed(source, cell, opening);
      sealed_end = append(both(felt, passes), load(&level.ids[i]), sealed_end);
      failed_end = append(except(felt, passes), load(&level.ids[i]), failed_end);
    }
    close_at(sealed, sealed_end);

    next.clear();
    for (const NodeId id : std::span(failed.ids.data(), failed_end)) {
      if (for_top_leaf ? tree.is_top_leaf(id) : tree.is_cell(id)) {
        frontier.open.push_back(id);
      } else {
        std::ranges::copy_if(tree.children(id), std::back_inserter(next),
                             [&](NodeId child) { return !for_top_leaf || (*wanted)(child); });
      }
    }
  }
  frontier.sealed.assign(sealed.ids.data(), sealed.ids.data() + sealed.count);
  return frontier;
}

}  // namespace starling::fmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::fmm {

HWY_EXPORT(descend);

Frontier find_frontier(const Forest& forest, const space::CellTree& tree, const Opening& opening,
                       const Outline& cell) {
  return HWY_DYNAMIC_DISPATCH(descend)(forest, tree, opening, cell, nullptr);
}

std::vector<space::TopLeafId> find_open_top_leaves(const Forest& forest, const space::CellTree& tree,
                                                   const Opening& opening, const Outline& top_leaf,
                                                   const Wanted& wanted) {
  if (!wanted(tree.root())) return {};
  // No rounding may bring a source within the range of a cell and not of its top leaf.
  const Outline wider{top_leaf.node, top_leaf.box.widened(1e-5 * top_leaf.box.longest_side()),
                      top_leaf.tolerance};
  Opening further = opening;
  if (further.truncation) further.truncation->cut *= 1.01F;
  return HWY_DYNAMIC_DISPATCH(descend)(forest, tree, further, wider, &wanted).open;
}

}  // namespace starling::fmm
#endif
