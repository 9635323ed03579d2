#pragma once

#include "engine/bucket.hpp"
#include "engine/rank.hpp"
#include "space/regions.hpp"

// All of these are collective, and only migrate() moves particles between ranks.
namespace starling::engine {

/// A region with more particles is halved, so a cell has about half as many to as many.
inline constexpr std::uint64_t cell_capacity = 768;

/// Makes the first regions, to suit the particles of all ranks, and deals this rank's share to them.
Buckets scatter(const Rank& rank, Particles particles, space::Regions& regions);

/// Moves each particle to the bucket of the leaf in which it now lies, and merges and splits regions until
/// they suit the particles again. The regions are those that scatter() would make.
void resort(const Rank& rank, space::Regions& regions, Buckets& buckets);

/// Sends each bucket to the owner of its region.
void migrate(const Rank& rank, const space::Regions& regions, Buckets& buckets);

}  // namespace starling::engine
