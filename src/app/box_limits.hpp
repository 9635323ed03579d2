#pragma once

#include "io/parameters.hpp"
#include "io/run_info.hpp"
#include "io/species.hpp"

namespace starling::app {

/// Refuses softenings and SPH kernels that are too wide for a periodic box.
void check_box(const io::Parameters& parameters, const io::RunInfo& run, const io::TypeCounts& counts);

}  // namespace starling::app
