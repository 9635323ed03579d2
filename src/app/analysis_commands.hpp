#pragma once

namespace starling::app {

/// `starling groups` and `starling power`. Each returns the exit status.
int groups_command(int argc, char** argv);
int power_command(int argc, char** argv);

}  // namespace starling::app
