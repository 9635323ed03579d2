#pragma once

#include "domain/domain.hpp"
#include "domain/runtime.hpp"
#include "io/output.hpp"
#include "module/step_context.hpp"

namespace starling::engine {

/// The rank's particles, predicted for a date between the last step and the next. Valid until that step.
io::SnapshotView make_snapshot_view(const Domain& domain, const StepContext& now, double date);

}  // namespace starling::engine
