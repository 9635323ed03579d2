#pragma once

#include "app/options.hpp"
#include "io/parameters.hpp"

// SWIFT's keys that no part of Starling reads.
namespace starling::app {

/// Refuses the keys that ask for something Starling does not have.
void refuse_missing_features(io::Parameters& parameters, const Options& options, io::Faults& faults);

/// Accepts the keys that change only SWIFT's speed, or that matter only to a feature that is off.
void accept_hints(io::Parameters& parameters);

}  // namespace starling::app
