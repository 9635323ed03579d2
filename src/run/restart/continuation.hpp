#pragma once

#include "params/parameters.hpp"
#include "params/units.hpp"
#include "run/restart/saved_run.hpp"

// A run that goes on from a snapshot or a checkpoint, mostly with the parameter file of the run before it.
// That file still has the first start, and the keys that prepared the first initial conditions.
namespace starling::app {

/// Sets the start from the initial conditions, unless the user gives another. If they are a snapshot, it
/// withdraws the keys that have already acted on its particles. Faults of the file itself are left for its
/// survey to find.
void continue_from_file(Parameters& parameters, const io::hdf5::Node* memory, bool cosmological,
                        const Units& units, Warnings& warnings);

/// Makes the same choices as the saved run did, without the initial conditions.
void continue_from_checkpoint(Parameters& parameters, bool cosmological, const SavedRun& saved);

}  // namespace starling::app
