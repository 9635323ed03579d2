#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "tasks/scheduler.hpp"

namespace starling::cli {

/// Adds --threads, --pinning and --stealing. What `options` holds now is the default of each.
void add_placement_options(CLI::App& command, tasks::SchedulerOptions& options);

/// As spelled on the command line.
std::string name_of(numa::Pinning pinning);
std::string name_of(tasks::Stealing stealing);

}  // namespace starling::cli
