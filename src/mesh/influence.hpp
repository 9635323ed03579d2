#pragma once

#include <span>
#include <vector>

#include "mesh/fft.hpp"
#include "mesh/slabs.hpp"

namespace starling::mesh {

/// Turns modes of mass into modes of the long-range potential, in units where G, the whole mass and the
/// mesh spacing are 1.
///
/// It is the optimal influence function of Hockney & Eastwood, which gives the least mean
/// square error in the force for our clouds and differences:
///
///   -4 pi exp(-k^2 r_s^2) / k^2  *  W^2 / (sum of W^2 over aliases)^2  *  (D . k) / D^2,
///
/// where W is the window and iD the transform of the differences. The Gaussian has no aliases to speak of.
class Influence {
 public:
  /// `split_scale` is r_s in mesh spacings.
  Influence(const Slabs& slabs, double split_scale);

  /// Along an axis, it is zero from this many waves across the box on.
  [[nodiscard]] int modes() const { return modes_; }
  [[nodiscard]] bool vanishes_at(int index) const { return factor_[index] == 0; }

  void apply(int y, std::span<Mode> sheet) const;

 private:
  int modes_ = 0;

  // Each axis gives a factor, and a term of each of three sums. All are by index.
  std::vector<float> factor_, k_k_, d_k_, d_d_;
};

}  // namespace starling::mesh
