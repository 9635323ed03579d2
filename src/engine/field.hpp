#pragma once

#include <cstddef>
#include <cstdint>

namespace starling::engine {

/// The parts of a cell that tasks pass to each other within a step.
enum class Field : std::uint8_t { sources, far_field, mesh, gravity, drifted, densities, wakes, count };

/// Of one field, to one peer. Few enough that a message leaves early, and enough that its latency does not
/// count.
inline constexpr std::size_t cells_per_message = 16;

/// A message ends with the block that brings its charts to so many cells in all. Threads then share the
/// copying.
inline constexpr std::size_t cells_per_chart_message = 64;

/// The same for the particles that change their rank.
inline constexpr std::uint64_t particles_per_message = 8192;

}  // namespace starling::engine
