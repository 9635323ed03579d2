#pragma once

#include "base/kernel.hpp"
#include "io/run_info.hpp"

namespace starling::io {

/// What defines the stars' smoothing lengths in snapshots. No force depends on them.
struct StarKernel {
  Kernel kernel;
  float eta = 0;
  double h_max = 0;

  /// That of the gas, or SPH's default without gas.
  static StarKernel of(const RunInfo& run);
};

}  // namespace starling::io
