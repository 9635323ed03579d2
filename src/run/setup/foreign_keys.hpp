#pragma once

#include <set>
#include <string>

#include "params/parameters.hpp"
#include "run/options.hpp"

// SWIFT's keys that Starling has no use for.
namespace starling::app {

/// Withdraws the keys that have the -1 by which SWIFT's used_parameters.yml says that they are not set.
void withdraw_unset_keys(Parameters& parameters);

/// Refuses the keys and sections that ask for something Starling does not have, except the sections that a
/// run which `resumes` has done without so far. Returns the names of what the user will do without, in lower
/// case.
std::set<std::string> refuse_missing_features(Parameters& parameters, const Options& options, bool resumes,
                                              Faults& faults);

void warn_of_idle_floors(Parameters& parameters, bool has_entropy_floor, Warnings& warnings);

}  // namespace starling::app
