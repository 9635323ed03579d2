#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "space/periodic.hpp"

// What initial conditions and snapshots have in common.
namespace starling::io {

/// The particle types of the file format, by number.
inline constexpr std::array<std::string_view, 7> type_names{"Gas",   "DM", "DMBackground", "Sink",
                                                            "Stars", "BH", "Neutrino"};
inline constexpr std::size_t gas_type = 0, dark_type = 1, background_type = 2, star_type = 4,
                             black_hole_type = 5;

/// The types that Starling has.
inline constexpr std::array simulated_types{gas_type, dark_type, background_type, star_type, black_hole_type};

inline bool is_simulated(std::size_t type) { return std::ranges::count(simulated_types, type) > 0; }

template <class T>
using ByType = std::array<T, type_names.size()>;
using TypeCounts = ByType<std::uint64_t>;

/// Black holes also have a mass below the resolution, so snapshots give this one another name.
inline constexpr const char* dynamical_masses_name = "DynamicalMasses";

inline std::string group_of(std::size_t type) { return "PartType" + std::to_string(type); }

}  // namespace starling::io
