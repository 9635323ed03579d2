#pragma once

#include <array>

#include "physics/gravity/traversal.hpp"

namespace starling::gravity {

/// What the mesh supplies of 2 / r and of its cube, as polynomials in r^2. The unit of r is the cut.
template <std::size_t potential_terms, std::size_t force_terms>
struct SharePolynomials {
  std::array<float, potential_terms> potential{};
  std::array<float, force_terms> force{};
};

struct MeshShare {
  double box = 0;
  float cut = 0, inner_range = 0;
  SharePolynomials<6, 8> whole;  ///< Out to the cut.
  SharePolynomials<3, 3> inner;  ///< As accurate, over the short range that is enough inside a halo.
};

MeshShare fit_mesh_share(const fmm::Truncation& truncation);

}  // namespace starling::gravity
