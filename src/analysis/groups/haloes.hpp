#pragma once

#include <optional>
#include "analysis/groups/friends.hpp"

namespace starling::groups {

/// Adds the groups' velocities to the catalogue; their most bound particles, if the particles have
/// potentials; and their spherical overdensities, with a `cosmology`. Collective.
void measure_haloes(Found& found, const Settings& settings, const SimulationBox& simulation_box,
                    const std::optional<CosmologySettings>& cosmology, const comm::World& world,
                    tasks::Scheduler& scheduler);

}  // namespace starling::groups
