#pragma once

#include <span>

#include "analysis/groups/attach.hpp"
#include "analysis/groups/catalogue.hpp"
#include "base/physics.hpp"
#include "comm/world.hpp"

namespace starling::groups {

/// All but the IDs of the groups that `members` of all ranks make up. Collective.
Catalogue measure(std::span<const Numbered> members, const SimulationBox& simulation_box,
                  const comm::World& world, tasks::Scheduler& scheduler);

}  // namespace starling::groups
