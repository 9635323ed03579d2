#include "app/signals.hpp"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace starling::app {
namespace {

std::atomic<int> caught = 0;
std::atomic<std::int64_t> first_interruption = 0;  ///< In milliseconds.

void interrupt(int number) {
  // One request can arrive twice: `timeout` signals both the process and its group.
  constexpr std::int64_t echo = 50;
  timespec clock{};
  clock_gettime(CLOCK_MONOTONIC, &clock);
  const std::int64_t now = clock.tv_sec * 1000 + clock.tv_nsec / 1'000'000;
  caught = number;
  if (std::int64_t first = 0; first_interruption.compare_exchange_strong(first, now) || now - first < echo)
    return;
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

void catch_warning_signal() {
  std::signal(SIGUSR1, [](int number) { caught = number; });
}

void catch_interruptions() {
  std::signal(SIGTERM, interrupt);
  std::signal(SIGINT, interrupt);
}

Stop caught_signal() {
  const int number = caught;
  if (number == 0) return Stop::no;
  return number == SIGUSR1 ? Stop::sigusr1 : (number == SIGTERM ? Stop::sigterm : Stop::sigint);
}

}  // namespace starling::app
