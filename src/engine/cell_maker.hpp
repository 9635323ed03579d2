#pragma once

#include "engine/bucket.hpp"
#include "engine/rank.hpp"

namespace starling::engine {

/// A step of few particles lasts as long as the chain of tasks of its busiest cell.
inline constexpr std::ptrdiff_t restless_capacity = 192;

/// Sorts a region's particles into cells. The result does not depend on the order in which they came.
/// The restless are those in bins below `calm`.
Crate form_cells(const Rank& rank, const space::Region& region, Bucket bucket, Bin calm);

}  // namespace starling::engine
