#pragma once

#include "physics/gravity/traversal.hpp"

namespace starling::gravity {

struct SourceList {
  simd::Buffer<float> x, y, z, mass, softening;
};

struct NearScratch {
  SourceList summed, outer, candidates;
  simd::Buffer<std::uint16_t> marks;
};

/// Every `count`-th leaf of targets, from `first` on. Different shares may be summed at the same time.
struct Share {
  std::uint32_t first = 0, count = 1;
  space::Range wanted = fmm::all_targets;  ///< The other targets may be left out.
};

/// P2P: adds to the targets' field what the far field left out, softened, and less the mesh's share.
/// The sources of every near cell must be those of the present.
void add_near_field(const fmm::Forest& forest, fmm::Targets& targets, NearScratch& scratch, Share share = {});

}  // namespace starling::gravity
