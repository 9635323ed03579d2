#pragma once

#include "io/run_info.hpp"
#include "params/parameters.hpp"
#include "physics/hydro/kernel.hpp"

namespace starling::io {

/// What defines the stars' smoothing lengths in snapshots. No force depends on them.
struct StarKernel {
  Kernel kernel;
  float eta = 0;
  double h_max = 0;

  /// Checks Stars:resolution_eta and records it as used.
  static void read(Parameters& parameters, const RunInfo& run);

  /// That of the gas, or SPH's default without gas, with the eta that read() has recorded.
  static StarKernel of(const RunInfo& run);
};

}  // namespace starling::io
