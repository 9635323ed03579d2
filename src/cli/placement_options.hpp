#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "tasks/scheduler.hpp"

namespace starling::cli {

/// Adds --threads, --pinning, --stealing, --memory and --huge-pages. What `options` holds now is the default
/// of each, except that a team which fills several NUMA nodes is pinned unless the user says otherwise.
void add_placement_options(CLI::App& command, tasks::SchedulerOptions& options);

/// As spelled on the command line.
std::string name_of(numa::Pinning pinning);
std::string name_of(tasks::Stealing stealing);
std::string name_of(numa::Policy policy);

}  // namespace starling::cli
