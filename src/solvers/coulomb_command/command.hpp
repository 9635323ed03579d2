#pragma once

namespace starling::coulomb {

/// `starling coulomb`, given the arguments from that word on. Returns the exit status.
int command(int argc, char** argv);

}  // namespace starling::coulomb
