#pragma once

#include "fmm/forest.hpp"

// Making one source node, from particles or from its children.
namespace starling::fmm {

Node leaf_node(const Sources& sources, space::Range range, float widest);

/// At the earlier of their times. Its radius is a bound and its size an estimate: measure_extent() gives the
/// true ones.
Node parent_node(const Node& first, const Node& second);

/// A node whose radius exceeds `widest` is left boundless.
void measure_extent(const Sources& sources, space::Range range, float widest, Node& node);

/// P2M.
Moments leaf_moments(const Sources& sources, space::Range range, const Node& node);

/// M2M.
void add_moments(const Node& child, const Moments& child_moments, const Node& parent,
                 Moments& parent_moments);

}  // namespace starling::fmm
