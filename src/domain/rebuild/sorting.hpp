#pragma once

#include "domain/domain.hpp"
#include "domain/rebuild/particle_batch.hpp"
#include "domain/runtime.hpp"
#include "module/step_context.hpp"
#include "space/regions.hpp"

// Each of these is collective. It fits the top leaves to all ranks' particles and work, and leaves this
// rank's share in the top leaves where it lies. Nothing moves between ranks.
namespace starling::engine {

/// Makes the first regions.
ParticleBatches scatter(const Runtime& runtime, const StepContext& now, Particles particles,
                        space::Regions& regions);

/// For cells whose particles may have left their regions.
void resort(const Runtime& runtime, const StepContext& now, space::Regions& regions,
            ParticleBatches& particle_batches);

/// For whole cells.
void resort(const Runtime& runtime, space::Regions& regions, CellBatches& cell_batches);

}  // namespace starling::engine
