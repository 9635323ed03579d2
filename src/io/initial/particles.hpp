#pragma once

#include "comm/world.hpp"
#include "io/initial/files.hpp"
#include "particles/particles.hpp"

namespace starling::io {

struct InitialParticles {
  Particles particles;
  WorkingUnits units;  ///< The same on all ranks, and on any number of them.
};

/// This rank's even share of the particles, in units that suit them, replicated, shifted and wrapped. All
/// values are finite, masses and energies are not negative, gas has mass, and no ID occurs twice on any
/// ranks. Collective.
InitialParticles read_particles(const InitialSettings& settings, const InitialFiles& files,
                                const RunInfo& run, const comm::World& world);

}  // namespace starling::io
