#pragma once

#include "run/options.hpp"

namespace starling::app {

/// Throws an InputError with the faults of the flags, unless there is a parameter file to be checked too.
/// `threads` is the default of --threads.
Options parse_options(int argc, char** argv, unsigned threads, Extension extension);

}  // namespace starling::app
