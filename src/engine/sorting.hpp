#pragma once

#include <vector>

#include "engine/rank.hpp"
#include "space/regions.hpp"

namespace starling::engine {

/// A region with more particles is halved, so a cell has about half as many to as many.
inline constexpr std::uint64_t cell_capacity = 768;

/// This rank's particles by region, whoever owns that region.
using Buckets = std::vector<Particles>;

/// Collective. Moves each particle to the bucket of the leaf in which it now lies, and merges and splits
/// regions until they suit the particles of all ranks. Only counts cross ranks.
void sort_into_regions(const Rank& rank, space::Regions& regions, Buckets& buckets);

/// Collective. Sends each bucket to the owner of its region.
void migrate(const Rank& rank, const space::Regions& regions, Buckets& buckets);

}  // namespace starling::engine
