#pragma once

#include "physics/gravity/forest.hpp"

// Making one source node, from particles or from its children.
namespace starling::fmm {

/// It is boundless until it is given its size.
Node leaf_node(const Sources& sources, space::Range range);

/// At the earlier of their times. Its radius is a bound and its size an estimate.
Node parent_node(const Node& first, const Node& second);

/// The true ones, from the particles. The size needs the radius.
float radius_of(const Sources& sources, space::Range range, const Node& node);
float size_of(const Sources& sources, space::Range range, const Node& node);

/// P2M.
Moments leaf_moments(const Sources& sources, space::Range range, const Node& node);

/// M2M.
void add_moments(const Node& child, const Moments& child_moments, const Node& parent,
                 Moments& parent_moments);

}  // namespace starling::fmm
