#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/physics.hpp"

// What initial conditions and snapshots have in common.
namespace starling::io {

/// The particle types of the file format, by number.
inline constexpr std::array<std::string_view, 7> type_names{"Gas",   "DM", "DMBackground", "Sink",
                                                            "Stars", "BH", "Neutrino"};
inline constexpr std::size_t gas_type = 0, dark_type = 1, background_type = 2, star_type = 4;

/// The types that Starling has.
inline constexpr std::array simulated_types{gas_type, dark_type, background_type, star_type};

inline bool is_simulated(std::size_t type) { return std::ranges::count(simulated_types, type) > 0; }

template <class T>
using ByType = std::array<T, type_names.size()>;
using TypeCounts = ByType<std::uint64_t>;

inline std::string group_of(std::size_t type) { return "PartType" + std::to_string(type); }

/// Into [0, size) if the simulation box is periodic.
inline Vec3d wrapped(Vec3d position, const SimulationBox& simulation_box) {
  for (int axis = 0; simulation_box.periodic && axis < 3; ++axis) {
    double& x = position[axis];
    const double side = simulation_box.size[axis];
    if (x >= 0 && x < side) continue;
    x = std::fmod(x, side);
    if (x < 0) x += side;
    if (x >= side) x = 0;  // A tiny negative number plus the side rounds to the side.
  }
  return position;
}

}  // namespace starling::io
