#pragma once

#include <filesystem>

#include "analysis/groups/catalogue.hpp"
#include "comm/world.hpp"
#include "io/files/hdf5.hpp"
#include "params/units.hpp"

namespace starling::groups {

/// Writes the groups in SWIFT's format and in `units`, with the description that rank 0 has in `snapshot`.
/// The file has its name only once it is complete. Collective. As with a snapshot, a write that fails must
/// abort the job.
void write_catalogue(const std::filesystem::path& path, const Catalogue& catalogue,
                     const io::hdf5::Node& snapshot, const Units& internal, const Units& units,
                     const comm::World& world);

}  // namespace starling::groups
