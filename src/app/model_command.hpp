#pragma once

namespace starling::app {

/// `starling model`: plays a recorded run on other clusters. Returns the exit status.
int model_command(int argc, char** argv);

}  // namespace starling::app
