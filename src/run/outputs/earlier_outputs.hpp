#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "run/options.hpp"
#include "run/setup/setup.hpp"

// A run neither replaces another's outputs nor mixes its own with them, and never touches its input.
namespace starling::app {

/// The snapshots and catalogues that a run writes, each with `*` in place of its label.
std::vector<std::filesystem::path> series_of(const Setup& setup);

/// The number of a new run's first snapshot. It is 0 unless the initial conditions are a snapshot of the same
/// series, which the run then continues. Throws an InputError if any other output would replace an input.
std::int64_t first_snapshot_number(const Setup& setup, const Options& options);

/// Clears the way for a run that has yet to write `snapshots`, and the spectra from `next_spectrum` on. For a
/// restart, that concerns only what was written after the checkpoint. Returns a line for the user, or
/// nothing.
std::string set_earlier_outputs_aside(const Setup& setup, const Options& options,
                                      const io::OutputTimes& snapshots, std::int64_t next_spectrum);

/// Writes used_parameters.yml and unused_parameters.yml. A dry run replaces only those of another dry run.
void write_parameter_lists(const Setup& setup, const Options& options);

/// Those of the run's series that are on the disk.
std::size_t count_snapshots(const Setup& setup);

}  // namespace starling::app
