#pragma once

#include "params/parameters.hpp"
#include "run/options.hpp"

// SWIFT's keys that Starling has no use for.
namespace starling::app {

/// Refuses the keys that ask for something Starling does not have.
void refuse_missing_features(Parameters& parameters, const Options& options, Faults& faults);

}  // namespace starling::app
