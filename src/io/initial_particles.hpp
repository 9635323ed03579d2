#pragma once

#include "base/particles.hpp"
#include "comm/world.hpp"
#include "io/initial_files.hpp"

namespace starling::io {

/// This rank's even share of the particles, in internal units, replicated, shifted and wrapped. All values
/// are finite, masses are positive, energies are not negative, and no ID occurs twice on any ranks.
/// Collective.
Particles read_particles(const InitialSettings& settings, const InitialFiles& files, const RunInfo& run,
                         const comm::World& world);

}  // namespace starling::io
