#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstdint>
#include <ctime>

namespace starling::engine {

/// Steps that update different shares of the particles have their work in different places, so each tier of
/// them is balanced by itself. A step belongs to the first tier of which it updates one particle in so many,
/// or else to the one after. The ratios widen where steps take little time.
inline constexpr std::array<std::uint64_t, 10> tier_ratios{2, 4, 8, 16, 32, 64, 128, 256, 1024, 8192};
inline constexpr std::size_t step_tiers = tier_ratios.size() + 1;

/// One more, for work that all particles need alike: rebuilds, and making all multipoles again.
inline constexpr std::size_t rebuild_tier = step_tiers;

constexpr std::size_t tier_of(std::uint64_t updates, std::uint64_t particles) {
  std::size_t tier = 0;
  while (tier < tier_ratios.size() && updates * tier_ratios[tier] < particles) ++tier;
  return tier;
}

/// How many particles are active, as users are told: a quarter or more, one in 32 or more, or fewer.
inline constexpr std::array pace_names{"most", "some", "few"};
constexpr std::size_t pace_of(std::size_t tier) { return tier < 2 ? 0 : tier < 5 ? 1 : 2; }

/// Such a step lasts as long as its longest chains of tasks, and neither memory nor the cache limits it.
constexpr bool is_small_step(std::size_t tier) { return pace_of(tier) == pace_names.size() - 1; }

/// Seconds in tasks, by tier. They are halved at each full step, so the distant past fades.
using Work = std::array<float, rebuild_tier + 1>;

/// Work in half the bytes, to two or three digits.
class RoughWork {
 public:
  RoughWork() = default;
  explicit RoughWork(const Work& work) {
    std::ranges::transform(work, high_bits_.begin(), [](float seconds) {
      return static_cast<std::uint16_t>((std::bit_cast<std::uint32_t>(seconds) + 0x8000U) >> 16U);
    });
  }

  [[nodiscard]] Work expanded() const {
    Work work;
    std::ranges::transform(high_bits_, work.begin(),
                           [](std::uint32_t bits) { return std::bit_cast<float>(bits << 16U); });
    return work;
  }

 private:
  std::array<std::uint16_t, rebuild_tier + 1> high_bits_{};
};

/// For each particle. The tasks of a rebuild are not timed by cell.
inline constexpr float rebuild_seconds = 3e-7F;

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
