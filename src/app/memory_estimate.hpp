#pragma once

#include "io/run_info.hpp"
#include "io/species.hpp"

namespace starling::app {

struct MemoryEstimate {
  double usual;
  double clustered;  ///< With gas in dense haloes, whose kernels differ widely and whose lists are long.
};

/// The peak memory of one rank that has an even share of the particles, and sweeps steps of more than
/// `unswept` updates.
MemoryEstimate bytes_per_rank(const io::RunInfo& run, const io::TypeCounts& counts, int ranks,
                              double unswept);

}  // namespace starling::app
