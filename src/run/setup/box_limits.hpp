#pragma once

#include "io/run_info.hpp"
#include "io/species.hpp"
#include "params/parameters.hpp"

namespace starling::app {

/// Refuses softenings and SPH kernels that are too wide for a periodic box.
void check_box(const Parameters& parameters, const io::RunInfo& run, const io::TypeCounts& counts);

}  // namespace starling::app
