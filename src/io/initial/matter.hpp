#pragma once

#include "comm/world.hpp"
#include "io/run_info.hpp"
#include "particles/particles.hpp"

// What a cosmology says about the matter of the initial conditions. Only the particles are in `units`.
namespace starling::io {

/// Splits each particle of type 1 into dark matter and gas with the thermal energy `energy`. The two keep its
/// centre of mass, and lie half a lattice diagonal apart. An ID i becomes 2i, and 2i + 1 for the gas.
void generate_gas(Particles& particles, const WorkingUnits& units, const RunInfo& run, double energy);

/// Refuses masses that do not add up to the Omegas of the run's cosmology. Collective.
void check_omegas(const Particles& particles, const WorkingUnits& units, const RunInfo& run,
                  const comm::World& world);

}  // namespace starling::io
