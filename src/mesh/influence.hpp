#pragma once

#include <span>
#include <vector>

#include "mesh/fft.hpp"
#include "mesh/slabs.hpp"

namespace starling::mesh {

/// What a mesh supplies: the long-range force for the cut-off radius `cut`. A nested mesh leaves out the
/// long-range force for `outer_cut`, which coarser meshes supply. For the first mesh that is 0.
struct Band {
  double cut = 0, outer_cut = 0;

  /// The integral of the band's potential over all space, for G m = 1. Without an outer cut it is the
  /// constant that makes up for the short range's.
  [[nodiscard]] double integral() const;
};

/// Turns modes of mass into modes of a band's potential, in units where G, the whole mass and the mesh
/// spacing are 1.
///
/// It is the optimal influence function of Hockney & Eastwood, which gives the least mean
/// square error in the force for our clouds and differences:
///
///   -4 pi S(k) / k^2  *  W^2 / (sum of W^2 over aliases)^2  *  (D . k) / D^2,
///
/// where W is the window and iD the transform of the differences. S, the transform of the band's density, has
/// no aliases to speak of.
class Influence {
 public:
  Influence(const Slabs& slabs, const Band& band);

  /// Along an axis, it is zero from this many waves across the box on.
  [[nodiscard]] int modes() const { return modes_; }
  [[nodiscard]] bool vanishes_at(int index) const { return factor_[index] == 0; }

  void apply(int y, Slab columns, std::span<Mode> sheet) const;

 private:
  int modes_ = 0;
  float mean_gain_, shapes_per_unit_;
  std::vector<float> shape_;  ///< S, at even steps of k.

  // Each axis gives a factor, and a term of each of three sums. All are by index.
  std::vector<float> factor_, k_k_, d_k_, d_d_;
};

}  // namespace starling::mesh
