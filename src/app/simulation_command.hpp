#pragma once

#include "run/options.hpp"

namespace starling::app {

/// `starling [flags] params.yml`: starts MPI, runs the simulation, and returns the exit status.
int simulation_command(int argc, char** argv, const Extension& extension = {});

}  // namespace starling::app
