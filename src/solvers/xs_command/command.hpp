#pragma once

namespace starling::xs {

/// `starling xs`. argv[0] is the command's name. Returns the exit status.
int command(int argc, char** argv);

}  // namespace starling::xs
