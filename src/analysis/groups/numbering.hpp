#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "analysis/groups/border.hpp"
#include "analysis/groups/disjoint_sets.hpp"
#include "analysis/groups/tree.hpp"
#include "comm/world.hpp"

namespace starling::groups {

/// A group's place in the catalogue: by falling number of linking points, then by least ID among them.
using Row = std::uint64_t;
inline constexpr Row no_row = std::numeric_limits<Row>::max();

/// Joins the sets of all ranks into groups, and returns the row of each of `own`'s points. The members of
/// `sets` are those points and then the ghosts. Collective.
std::vector<Row> number_groups(const Tree& own, const Tree& ghosts, DisjointSets& sets, const Border& border,
                               std::uint64_t min_size, const comm::World& world);

}  // namespace starling::groups
