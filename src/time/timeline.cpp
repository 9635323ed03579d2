#include "time/timeline.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "time/cosmology.hpp"

namespace starling::time {
namespace {

// A limit typed as a power-of-two share of the run must not miss its bin by rounding.
constexpr double rounding_slack = 1 + 1e-6;

}  // namespace

Bin highest_active_bin(Tick tick) {
  return static_cast<Bin>(std::countr_zero(static_cast<std::uint64_t>(tick | last_tick)) - 1);
}

Timeline::Timeline(const TimeSettings& settings, const std::optional<CosmologySettings>& cosmology,
                   double gamma)
    : settings_(settings),
      cosmology_(cosmology),
      gamma_(gamma),
      start_(cosmology ? std::log(settings.begin) : settings.begin),
      length_((cosmology ? std::log(settings.end) : settings.end) - start_),
      tick_(length_ / static_cast<double>(last_tick)),
      shortest_(std::max(settings.dt_min / rounding_slack, tick_ * static_cast<double>(ticks_in(1)))),
      start_time_(cosmology ? age(*cosmology, settings.begin) : settings.begin) {
  longest_step_ = std::min(settings.dt_max * rounding_slack, length_);
  longest_bin_ = next_bin(settings.dt_max, 0, top_bin);
}

double Timeline::date_at(Tick tick) const {
  if (tick == 0 || tick == last_tick) return tick == 0 ? settings_.begin : settings_.end;
  const double coordinate = start_ + tick_ * static_cast<double>(tick);
  return cosmology_ ? std::exp(coordinate) : coordinate;
}

Tick Timeline::tick_at(double date) const {
  const double share = ((cosmology_ ? std::log(date) : date) - start_) / length_;
  // Coarser than a double, so that a date meant to fall on a step does so.
  constexpr Tick grain = 4096;
  return grain * std::llround(std::clamp(share, -2.0, 2.0) * static_cast<double>(last_tick) / grain);
}

double Timeline::time_at(Tick tick) const {
  return cosmology_ ? start_time_ + interval(0, tick).time : date_at(tick);
}

Interval Timeline::interval(Tick from, Tick to) const {
  const double span = tick_ * static_cast<double>(to - from);
  if (!cosmology_) return {span, span, span, span};
  Interval sum;
  integrate(*cosmology_, start_ + tick_ * static_cast<double>(from), span, [&](double a, double dt) {
    sum.drift += dt / (a * a);
    sum.gravity += dt / a;
    sum.hydro += dt * std::pow(a, 3 - 3 * gamma_);
    sum.time += dt;
  });
  return sum;
}

Clock Timeline::clock(Tick last, Tick now, Bin lowest) const {
  Clock clock{.active = highest_active_bin(now), .last = last};
  for (Bin bin = std::max<Bin>(lowest, 1); bin <= longest_bin_; ++bin) {
    const Tick start = step_start(bin, last);
    const Tick half = ticks_in(bin) / 2;
    clock.elapsed[bin] = interval(start, now);
    clock.opening[bin] = interval(start, start + half);
    clock.closing[bin] = interval(start + half, start + 2 * half);
  }
  if (cosmology_) {
    clock.scale_factor = date_at(now);
    clock.hubble_rate = hubble_rate(*cosmology_, clock.scale_factor);
  }
  return clock;
}

}  // namespace starling::time
