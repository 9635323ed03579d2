#pragma once

#include <cstdint>

namespace starling::xs {

/// All that decides the checksum. The defaults are XSBench's.
struct Problem {
  static constexpr std::uint64_t usual_events = 17'000'000, small_nuclides = 68;

  std::uint64_t nuclides = 355, points = 11'303;
  bool history = true;
  std::uint64_t particles = 500'000;  ///< In event mode, each makes one lookup.
  std::uint64_t steps = 34;

  [[nodiscard]] std::uint64_t lookups() const { return particles * steps; }

  /// Particles start this many draws apart in one stream.
  [[nodiscard]] std::uint64_t draws_per_particle() const { return history ? 10 * steps : 2; }

  friend bool operator==(const Problem&, const Problem&) = default;
};

}  // namespace starling::xs
