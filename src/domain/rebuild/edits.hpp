#pragma once

#include "domain/domain.hpp"
#include "domain/runtime.hpp"
#include "module/gas_ref.hpp"

// A cell's number of particles is constant between rebuilds, because gravity's tree rests on it. So a step
// only moves particles between a cell's species, and a rebuild does the rest.
namespace starling::engine {

/// At the end of a step: makes the gas that has a fate collisionless, and sorts the cell again.
void convert_gas(const StepContext& now, const std::map<std::uint32_t, Fate>& fates, Cell& cell);

/// Ahead of a rebuild: drops the removed particles, and splits those that are due. The new halves are
/// numbered along the tree from `next_id`, which it keeps above every ID that there has been. Collective.
void drop_and_split(const Runtime& runtime, const Domain& domain, const StepContext& now,
                    std::uint64_t& next_id);

}  // namespace starling::engine
