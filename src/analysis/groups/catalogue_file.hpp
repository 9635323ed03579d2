#pragma once

#include <filesystem>

#include "analysis/groups/catalogue.hpp"
#include "comm/world.hpp"
#include "io/output.hpp"
#include "io/run_info.hpp"

namespace starling::groups {

/// Writes the groups of `view` in SWIFT's format and in `units`. The file has its name only once it is
/// complete. Collective. As with a snapshot, a write that fails must abort the job.
void write_catalogue(const std::filesystem::path& path, const Catalogue& catalogue,
                     const io::SnapshotView& view, const io::RunInfo& run, const Units& units,
                     const comm::World& world);

}  // namespace starling::groups
