#include <algorithm>

#include "fmm/traversal.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fmm/frontier.cpp"
#include <hwy/foreach_target.h>

#include "fmm/opening-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::fmm::HWY_NAMESPACE {
namespace {

/// A traversal opens a source only while that is the larger node. So it opens none that passes for the whole
/// cell, or for a node of sinks of the source's own size anywhere in the cell.
HWY_INLINE Mask stays_sealed(const Seen& source, const Target& cell, const Opening& opening) {
  return either(accepts(source, distance_to_centre(source), cell.place.radius, cell.tolerance, opening),
                accepts(source, distance_to_box(source, cell), source.radius, cell.tolerance, opening));
}

}  // namespace

Frontier descend(const Forest& forest, const space::CellTree& tree, const Opening& opening,
                 const space::Box& box, float tolerance, float softening,
                 const std::function<bool(NodeId)>& wanted) {
  Target cell{.place = {}, .half = (0.5 * box.sides()).as<float>(), .tolerance = tolerance};
  cell.place.set_centre(box.centre());
  cell.place.radius = static_cast<float>(norm(cell.half));
  cell.place.softening = softening;

  Frontier frontier;
  NodeList level, sealed, failed;
  for (std::vector<NodeId> next{tree.root()}; !next.empty();) {
    assign(level, next);
    failed.count = 0;
    NodeId* sealed_end = extend(sealed, level.count);
    NodeId* failed_end = extend(failed, level.count);
    for (std::size_t i = 0; i < level.count; i += width) {
      Seen source = look_at(forest, &level.ids[i], cell, opening);
      const Mask felt = in_range(source, level.count - i, cell, opening);
      const Mask passes = stays_sealed(source, cell, opening);
      sealed_end = append(both(felt, passes), load(&level.ids[i]), sealed_end);
      failed_end = append(except(felt, passes), load(&level.ids[i]), failed_end);
    }
    close_at(sealed, sealed_end);

    next.clear();
    for (const NodeId id : std::span(failed.ids.data(), failed_end)) {
      if (tree.is_cell(id)) {
        frontier.open.push_back(id);
      } else {
        std::ranges::copy_if(tree.children(id), std::back_inserter(next), std::cref(wanted));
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
                       space::CellId cell, const space::Box& box, float tolerance,
                       const std::function<bool(NodeId)>& wanted) {
  if (!wanted(tree.root())) return {};
  return HWY_DYNAMIC_DISPATCH(descend)(forest, tree, opening, box, tolerance, forest.nodes()[cell].softening,
                                       wanted);
}

}  // namespace starling::fmm
#endif
