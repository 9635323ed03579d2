#pragma once

#include "app/options.hpp"
#include "io/parameters.hpp"

// SWIFT's keys that Starling has no use for.
namespace starling::app {

/// Refuses the keys that ask for something Starling does not have.
void refuse_missing_features(io::Parameters& parameters, const Options& options, io::Faults& faults);

}  // namespace starling::app
