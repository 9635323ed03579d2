#pragma once

#include <span>

#include "base/physics.hpp"
#include "comm/world.hpp"
#include "groups/attach.hpp"
#include "groups/catalogue.hpp"

namespace starling::groups {

/// All but the IDs of the groups that `members` of all ranks make up. Collective.
Catalogue measure(std::span<const Numbered> members, const Domain& domain, const comm::World& world,
                  tasks::Scheduler& scheduler);

}  // namespace starling::groups
