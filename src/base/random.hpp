#pragma once

#include <bit>
#include <cstdint>

// Counter-based random numbers. They have no state, so they are the same on any layout and after a restart.
namespace starling {

inline constexpr std::uint64_t mix_increment = 0x9E3779B97F4A7C15ULL;

/// The output function of SplitMix64 (Steele, Lea & Flood 2014).
constexpr std::uint64_t mix_bits(std::uint64_t bits) {
  bits += mix_increment;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBULL;
  return bits ^ (bits >> 31U);
}

/// Uniform in [0, 1), and independent for any two different lists of counters.
template <class... Counters>
constexpr double uniform_random(Counters... counters) {
  std::uint64_t bits = 0;
  ((bits = mix_bits(bits ^ static_cast<std::uint64_t>(counters))), ...);
  return static_cast<double>(bits >> 11U) * 0x1p-53;
}

/// One of the two nearest floats, so that the mean over all `bits` is `value`. Many additions that are each
/// too small for single precision then still add up.
inline float round_at_random(double value, std::uint64_t bits) {
  constexpr std::uint64_t spare = (std::uint64_t{1} << 29U) - 1;
  return static_cast<float>(
      std::bit_cast<double>((std::bit_cast<std::uint64_t>(value) + (bits & spare)) & ~spare));
}

}  // namespace starling
