#pragma once

#include <array>

#include "fmm/traversal.hpp"

namespace starling::gravity {

/// What the mesh supplies of 1 / r and 1 / r^3 within the cut. Both are smooth in r^2, so they are kept as
/// polynomials in t = scale r^2 - 1, which runs from -1 to 1.
struct MeshShare {
  double box = 0;
  float scale = 0;
  std::array<float, 6> potential{};
  std::array<float, 8> force{};
};

MeshShare fit_mesh_share(const fmm::Truncation& truncation);

}  // namespace starling::gravity
