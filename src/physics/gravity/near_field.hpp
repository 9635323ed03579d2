#pragma once

#include <optional>

#include "physics/gravity/mesh_share.hpp"
#include "physics/gravity/traversal.hpp"

namespace starling::gravity {

/// The particles near one leaf of targets, as they are now, from a point within that leaf.
struct NearScratch {
  simd::Buffer<float> x, y, z, mass, softening;
  simd::Buffer<std::uint32_t> starts;
};

/// Every `count`-th leaf of targets, from `first` on. Different shares may be summed at the same time.
struct Share {
  std::uint32_t first = 0, count = 1;
  space::Range wanted = fmm::all_targets;  ///< The other targets may be left out.
};

/// P2P: adds to the targets' field what the far field left out, softened, and less the mesh's share.
/// The sources of every near cell must be those of the present.
void add_near_field(const fmm::Forest& forest, const std::optional<MeshShare>& mesh, fmm::Targets& targets,
                    NearScratch& scratch, Share share = {});

}  // namespace starling::gravity
