#pragma once

#include "run/options.hpp"

// The signals that ask for a checkpoint and a stop. Until it is caught, each ends the process.
namespace starling::app {

/// SIGUSR1, with which a batch system warns of its time limit.
void catch_warning_signal();

/// SIGTERM and SIGINT. A second one ends the process at once.
void catch_interruptions();

/// The signal that this process has caught, if any.
Stop caught_signal();

}  // namespace starling::app
