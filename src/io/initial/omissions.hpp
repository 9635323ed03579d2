#pragma once

#include "io/initial/header.hpp"

// What a run would silently do without: particles that it leaves out, physics that Starling lacks, and the
// parts of a simulation that its snapshot does not hold.
namespace starling::io {

/// `counts` are the file's, by its own types. Particles that would be missing from self-gravity are a fault.
/// Those that have no effect on the others get a warning.
void check_types(const std::string& file, const TypeCounts& counts, const InitialSettings& settings,
                 Faults& faults, Warnings& warnings);

/// Refuses the datasets of a gas group that are there for physics which Starling lacks.
void check_gas_datasets(const hdf5::Node& gas, const InitialSettings& settings, Faults& faults);

/// Refuses a snapshot in SWIFT's format that has only some of its run's particles or evolved fields.
void check_whole(const hdf5::Node& file, const TypeCounts& counts, const InitialSettings& settings,
                 const RunInfo& run, Faults& faults);

}  // namespace starling::io
