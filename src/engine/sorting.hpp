#pragma once

#include "engine/bucket.hpp"
#include "engine/rank.hpp"
#include "space/regions.hpp"

// Each of these is collective. It fits the blocks to all ranks' particles and work, and leaves this rank's
// share in the blocks where it lies. Nothing moves between ranks.
namespace starling::engine {

/// Makes the first regions.
Buckets scatter(const Rank& rank, Particles particles, space::Regions& regions);

/// For cells whose particles may have left their regions.
void resort(const Rank& rank, space::Regions& regions, Buckets& buckets);

/// For whole cells.
void resort(const Rank& rank, space::Regions& regions, Crates& crates);

}  // namespace starling::engine
