#pragma once

#include "engine/bucket.hpp"
#include "engine/rank.hpp"

namespace starling::engine {

/// Sorts a region's particles into cells. The result does not depend on the order in which they came.
/// Few of those in bins below `calm` share a cell.
Crate form_cells(const Rank& rank, const space::Region& region, Bucket bucket, Bin calm);

}  // namespace starling::engine
