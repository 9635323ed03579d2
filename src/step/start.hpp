#pragma once

#include "domain/domain.hpp"
#include "domain/parallel_options.hpp"
#include "domain/runtime.hpp"
#include "domain/saved_state.hpp"
#include "exchange/observer.hpp"

// What is worked out once, when a run starts or resumes. All that takes the ranks' World is collective.
namespace starling::engine {

/// How many particles there are on all ranks.
struct ParticleCounts {
  std::uint64_t gas = 0, collisionless = 0;
};

Runtime make_runtime(const comm::World& world, tasks::Scheduler& scheduler, const ParallelOptions& parallel,
                     const Observer& observer, const ParticleCounts& counts);

/// `physics` is in the working units, and `particles` is this rank's share.
StepContext first_context(PhysicsSettings physics, const Particles& particles, const comm::World& world);

/// `given` and the `timeline` are in the user's units.
StepContext resumed_context(const PhysicsSettings& given, const DateRange& timeline, const SavedState& saved);

time::Timeline timeline_over(const DateRange& dates, const PhysicsSettings& physics);

/// From peculiar velocities and physical energies.
Particles to_comoving(const StepContext& now, Particles particles);

/// The smoothing length beyond which no kernel gains by growing. It may be infinite.
float largest_useful_h(const StepContext& now, const Summary& whole);

/// This rank's particles at a date before the next step, in the form of initial conditions.
Particles particles_at(const Domain& domain, const StepContext& now, double date);

}  // namespace starling::engine
