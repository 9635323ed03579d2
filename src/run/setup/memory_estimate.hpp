#pragma once

#include "run/options.hpp"
#include "run/setup/setup.hpp"

namespace starling::app {

struct MemoryEstimate {
  double usual;
  double clustered;  ///< With gas in dense haloes, whose kernels differ widely and whose lists are long.
};

/// The peak memory of one rank that has an even share of the particles, in its steps and its outputs.
MemoryEstimate bytes_per_rank(const Setup& setup, const Options& options, int ranks);

}  // namespace starling::app
