#pragma once

#include "domain/rank.hpp"
#include "io/output.hpp"

namespace starling::engine {

/// The rank's particles, predicted for a date between the last step and the next. Valid until that step.
io::SnapshotView make_snapshot_view(const Rank& rank, double date);

}  // namespace starling::engine
