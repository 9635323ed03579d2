#pragma once

#include <array>

#include "fmm/traversal.hpp"

namespace starling::gravity {

/// What the mesh supplies of 1 / r and 1 / r^3, out to some range. Both are smooth in r^2, so they are kept
/// as polynomials in t = scale r^2 - 1, which runs from -1 to 1.
template <std::size_t potential_terms, std::size_t force_terms>
struct SharePolynomials {
  float range = 0, scale = 0;
  std::array<float, potential_terms> potential{};
  std::array<float, force_terms> force{};
};

struct MeshShare {
  double box = 0;
  SharePolynomials<6, 8> whole;  ///< Out to the cut.
  SharePolynomials<3, 3> inner;  ///< As accurate, over the short range that is enough inside a halo.
};

MeshShare fit_mesh_share(const fmm::Truncation& truncation);

}  // namespace starling::gravity
