#pragma once

#include "app/options.hpp"
#include "comm/world.hpp"

namespace starling::app {

/// A simulation from its input files to its last output. Collective.
void run(const Options& options, const comm::World& world);

}  // namespace starling::app
