#include "time/timeline.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace starling::time {
namespace {

// A limit typed as a power-of-two share of the run must not miss its bin by rounding.
constexpr double rounding_slack = 1 + 1e-6;

}  // namespace

Bin highest_active_bin(Tick tick) {
  return static_cast<Bin>(std::countr_zero(static_cast<std::uint64_t>(tick | last_tick)) - 1);
}

Timeline::Timeline(const TimeSettings& settings)
    : settings_(settings),
      tick_((settings.end - settings.begin) / static_cast<double>(last_tick)),
      shortest_(std::max(settings.dt_min / rounding_slack, duration(ticks_in(1)))) {}

double Timeline::time_at(Tick tick) const {
  return tick == last_tick ? settings_.end : settings_.begin + duration(tick);
}

Tick Timeline::tick_at(double time) const {
  const double share = (time - settings_.begin) / (settings_.end - settings_.begin);
  // Coarser than a double, so that a time meant to fall on a step does so.
  constexpr Tick grain = 4096;
  return grain * std::llround(std::clamp(share, -2.0, 2.0) * static_cast<double>(last_tick) / grain);
}

Clock Timeline::clock(Tick last, Tick now) const {
  Clock clock{.active = highest_active_bin(now)};
  for (Bin bin = 1; bin <= top_bin; ++bin) {
    clock.elapsed[bin] = duration(now - step_start(bin, last));
    clock.length[bin] = static_cast<float>(duration(ticks_in(bin)));
  }
  return clock;
}

Bin Timeline::next_bin(double dt, Bin old, Bin active) const {
  const double ticks = std::min(settings_.dt_max * rounding_slack, dt) / tick_;
  const auto whole_ticks = static_cast<std::uint64_t>(std::max(ticks, static_cast<double>(ticks_in(1))));
  const int fitting = static_cast<int>(std::bit_width(whole_ticks)) - 2;
  return static_cast<Bin>(std::min({fitting, old == 0 ? top_bin : old + 1, int{active}}));
}

}  // namespace starling::time
