#pragma once

namespace starling::cli {

/// `starling topology`: prints where threads would run, and returns the exit status. It needs no MPI.
/// argv[0] is the word `topology`, and the flags follow.
int topology_command(int argc, char** argv);

}  // namespace starling::cli
