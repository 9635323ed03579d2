#pragma once

#include <array>
#include <cstdint>
#include <ctime>

namespace starling::engine {

/// How many particles a step updates. Each kind has its work in other places, so each is balanced by itself.
enum class Pace : std::uint8_t { most, some, few };

constexpr Pace pace_of(std::uint64_t updates, std::uint64_t particles) {
  return 4 * updates >= particles ? Pace::most : (32 * updates >= particles ? Pace::some : Pace::few);
}

/// Seconds in tasks, by pace. They are halved at each full step, so the distant past fades.
using Work = std::array<float, 3>;

/// What some particles weigh.
struct Load {
  std::uint64_t count = 0;
  Work work{};

  void operator+=(const Load& other) {
    count += other.count;
    for (std::size_t pace = 0; pace < work.size(); ++pace) work[pace] += other.work[pace];
  }

  void operator-=(const Load& other) {
    count -= other.count;
    for (std::size_t pace = 0; pace < work.size(); ++pace) work[pace] -= other.work[pace];
  }
};

/// The calling thread's time on a processor, which does not run while another has the core.
inline double processor_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

}  // namespace starling::engine
