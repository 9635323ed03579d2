#pragma once

#include "domain/domain.hpp"
#include "domain/runtime.hpp"
#include "module/step_context.hpp"

namespace starling::engine {

/// Collective. The highest bin that any particle may take from now on, which is also the mesh's. With
/// cosmology, the typical particle moves only a share of the mean separation, or of the split scale, in it.
Bin choose_longest_bin(const Runtime& runtime, const Domain& domain, const StepContext& now);

}  // namespace starling::engine
