#pragma once

#include "io/run_info.hpp"
#include "io/species.hpp"

namespace starling::app {

/// The peak memory of one rank that has an even share of the particles.
double bytes_per_rank(const io::RunInfo& run, const io::TypeCounts& counts, int ranks);

}  // namespace starling::app
