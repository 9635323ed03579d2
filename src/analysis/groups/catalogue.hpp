#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/vec3.hpp"

namespace starling::groups {

/// The mass within a sphere whose mean density is a given one, and its comoving radius.
struct Overdensity {
  double mass = 0, radius = 0;

  friend bool operator==(const Overdensity&, const Overdensity&) = default;
};

struct OverdensityKind {
  const char* name;
  double contrast;
  bool is_critical;  ///< The contrast is over the critical density, and not the mean density of matter.
};

inline constexpr std::array<OverdensityKind, 3> overdensity_kinds{
    {{"200Crit", 200, true}, {"200Mean", 200, false}, {"500Crit", 500, true}}};

/// Attached particles count in all of it.
struct Group {
  std::int64_t id = 0, size = 0;
  double mass = 0;
  Vec3d centre;       ///< Of mass.
  double radius = 0;  ///< From the centre to the farthest member.

  // From measure_haloes().
  Vec3d velocity{};
  std::uint64_t most_bound_id = 0;
  Vec3d most_bound_position{};
  std::array<Overdensity, overdensity_kinds.size()> spheres{};

  friend bool operator==(const Group&, const Group&) = default;
};

/// One rank's share of the list of groups. The shares follow each other in the order of the ranks.
struct Catalogue {
  std::uint64_t total = 0, first = 0;
  std::vector<Group> groups;
  bool has_most_bound = false, has_spheres = false;
};

/// The size of a share, short of the last ones.
inline std::uint64_t groups_per_rank(std::uint64_t total, int ranks) { return total / ranks + 1; }

}  // namespace starling::groups
