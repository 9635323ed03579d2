#pragma once

#include <complex>
#include <span>
#include <vector>

#include "fmm/series_tables.hpp"

namespace starling::fmm {

/// M2L onto a periodic cube from all its images more than `near` boxes away along some axis.
///
/// Ewald's potential, for a neutralising background and conducting boundaries, is that of the near images,
/// plus this, plus 2 pi r^2 / 3 V for each unit charge at a distance r.
class FarImages {
 public:
  static constexpr int near = 2;

  explicit FarImages(int order);

  /// Both expansions are about one centre, in units of `radius`.
  template <class Real>
  void add(const Real* multipole, double radius, double box, Real* local);

 private:
  int order_;
  std::vector<double> sums_;     ///< Of the singular harmonics over the far points of a unit lattice.
  std::vector<double> factors_;  ///< Schmidt's.
  std::vector<std::complex<double>> moments_;
};

}  // namespace starling::fmm
