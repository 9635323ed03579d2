#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <ctime>

namespace starling::engine {

/// Steps that update different shares of the particles have their work in different places, so each tier of
/// them is balanced by itself. These are the least shares of all tiers but the last.
inline constexpr std::array tier_limits{0.6, 1.0 / 4, 1.0 / 11, 1.0 / 32, 1.0 / 100};

/// One more, for work that all particles need alike: rebuilds, and making all multipoles again.
inline constexpr std::size_t sweep_tier = tier_limits.size() + 1;

constexpr std::size_t tier_of(std::uint64_t updates, std::uint64_t particles) {
  return std::ranges::count_if(tier_limits, [&](double share) {
    return static_cast<double>(updates) < share * static_cast<double>(particles);
  });
}

/// How many particles are active, as users are told.
inline constexpr std::array pace_names{"most", "some", "few"};
constexpr std::size_t pace_of(std::size_t tier) { return tier / 2; }

/// Seconds in tasks, by tier. They are halved at each full step, so the distant past fades.
using Work = std::array<float, sweep_tier + 1>;

/// What some particles weigh.
struct Load {
  std::uint64_t count = 0;
  Work work{};

  void operator+=(const Load& other) {
    count += other.count;
    for (std::size_t tier = 0; tier < work.size(); ++tier) work[tier] += other.work[tier];
  }

  void operator-=(const Load& other) {
    count -= other.count;
    for (std::size_t tier = 0; tier < work.size(); ++tier) work[tier] -= other.work[tier];
  }
};

inline double wall_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The calling thread's time on a processor, which does not run while another has the core. It takes a system
/// call.
inline double processor_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace starling::engine
