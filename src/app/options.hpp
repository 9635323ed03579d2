#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tasks/scheduler.hpp"

namespace starling::app {

/// The command line of a simulation.
struct Options {
  std::string parameter_file;
  std::vector<std::string> overrides;
  bool hydro = false, self_gravity = false, external_gravity = false, cosmology = false, stars = false;
  bool limiter = false, groups = false, power = false;
  bool dry_run = false, no_snapshots = false;
  bool restart = false, restart_or_start = false;
  double watchdog_seconds = 600;
  std::string selection_template;  ///< If not empty, the only thing to do is to write this file.
  std::optional<std::int64_t> last_step;
  int verbosity = 0;
  tasks::SchedulerOptions scheduler;

  /// The help or the version, if one was asked for. Nothing else is then set, and nothing is to be run.
  std::optional<std::string> answer;
};

/// Throws an InputError for a flag that is unknown, or that asks for something Starling does not have.
/// `threads` is the default of --threads.
Options parse_options(int argc, char** argv, unsigned threads);

}  // namespace starling::app
