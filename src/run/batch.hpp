#pragma once

#include <optional>
#include <string>

#include "comm/world.hpp"
#include "run/options.hpp"

namespace starling::app {

/// A simulation from its input files to its last output. Returns the command that resubmits the job, if that
/// is to be run. Collective.
std::optional<std::string> run_batch(const Options& options, const comm::World& world);

}  // namespace starling::app
