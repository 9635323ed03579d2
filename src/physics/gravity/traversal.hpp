#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "physics/gravity/forest.hpp"

// A dual tree traversal, taken from the side of the targets so that it writes to one cell only.
namespace starling::fmm {

/// In a periodic cube the FMM sums only the short range of base/force_split.hpp, for the nearest image.
struct Truncation {
  double box;
  float cut;
};

struct Opening {
  float theta;  ///< Two nodes' radii together stay below this share of their distance.
  double time;  ///< Now.
  std::optional<Truncation> truncation{};
};

/// Where a cell's traversal starts. Together these nodes hold every particle once.
struct Frontier {
  std::vector<NodeId> sealed;       ///< Far enough from all of the cell never to be opened.
  std::vector<space::CellId> open;  ///< Needed whole, from whichever rank owns them.
};

/// The targets under a node of the tree, as far as another rank can know them.
struct Outline {
  NodeId node;
  space::Box box;
  float tolerance;  ///< The least.
};

/// Subtrees for which it is false are left out.
using Wanted = std::function<bool(NodeId)>;

/// It reads no more of the tree than the top leaves that find_open_top_leaves() gives for the cell's top
/// leaf.
Frontier find_frontier(const Forest& forest, const space::CellTree& tree, const Opening& opening,
                       const Outline& cell);

/// The top leaves that some cell of `top_leaf` may need to open. It reads only the top of the tree.
std::vector<space::TopLeafId> find_open_top_leaves(const Forest& forest, const space::CellTree& tree,
                                                   const Opening& opening, const Outline& top_leaf,
                                                   const Wanted& wanted);

/// Those particles of a cell at which the field is wanted.
struct Targets {
  space::CellId cell = 0;
  std::vector<std::uint32_t> slot;  ///< Among the cell's sources, in rising order.
  std::vector<float> tolerance;     ///< The error that one interaction may add to the field, as m / r^2.

  simd::Buffer<float> potential;  ///< The sum of m / r.
  simd::Buffer<float> x, y, z;    ///< Its gradient.

  /// What the far field leaves out: for each leaf of targets, the source leaves to be summed directly.
  struct Leaf {
    space::Range targets, near;
  };
  std::vector<Leaf> leaves;
  std::vector<NodeId> near;
  double time = 0;  ///< As it was in the opening.
  std::optional<Truncation> truncation;
};

inline constexpr space::Range all_targets{0, ~std::uint32_t{0}};

/// Always followed by a vector of valid IDs, so that it can be read in whole vectors.
struct NodeList {
  simd::Buffer<NodeId> ids;
  std::size_t count = 0;
};

struct TraversalScratch {
  struct Level {
    NodeList sealed, open;
  };
  std::deque<Level> levels;  ///< What each depth of targets hands down.
  NodeList queue, to_split, for_node, for_particles;
  std::vector<Targets::Leaf> leaves;
  std::vector<NodeId> near;
};

/// M2L, L2L and L2P, and M2P where a leaf of targets is too wide for M2L. Sets the targets' field and leaves.
/// The targets' own cell must have been built for the present, and the others drift. Leaves without a
/// `wanted` target are left out, which changes nothing for the rest.
void compute_far_field(const Forest& forest, const Frontier& frontier, const Opening& opening,
                       Targets& targets, TraversalScratch& scratch, space::Range wanted = all_targets);

}  // namespace starling::fmm
