#pragma once

#include <cstdint>
#include <vector>

#include "base/vec3.hpp"

namespace starling::groups {

/// Attached particles count in all of it.
struct Group {
  std::int64_t id = 0, size = 0;
  double mass = 0;
  Vec3d centre;       ///< Of mass.
  double radius = 0;  ///< From the centre to the farthest member.

  friend bool operator==(const Group&, const Group&) = default;
};

/// One rank's share of the list of groups. The shares follow each other in the order of the ranks.
struct Catalogue {
  std::uint64_t total = 0, first = 0;
  std::vector<Group> groups;
};

}  // namespace starling::groups
