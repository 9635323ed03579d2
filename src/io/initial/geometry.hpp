#pragma once

#include "comm/world.hpp"
#include "io/initial/files.hpp"
#include "particles/particles.hpp"

// The dimension and the box of the initial conditions.
namespace starling::io {

/// These two set the survey's domain, from the keys or else the header. The second needs the survey's files
/// and factors. `to_internal` is the factor of BoxSize.
void read_dimension(const hdf5::Node& header, const InitialSettings& settings, InitialFiles& survey);
void read_box(const hdf5::Node& header, const InitialSettings& settings, double to_internal,
              InitialFiles& survey);

/// Adds a fault if the particles, which are not yet wrapped or replicated, contradict a dimension that
/// nothing gives, or the header's box. Their IDs must differ. Collective, and the same on all ranks.
void check_geometry(const Particles& particles, double length_unit, const InitialSettings& settings,
                    const InitialFiles& files, const comm::World& world, Faults& faults);

}  // namespace starling::io
