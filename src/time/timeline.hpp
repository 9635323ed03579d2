#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>

#include "base/physics.hpp"
#include "particles/particles.hpp"

namespace starling::time {

/// A timeline lasts 2^57 ticks, uniform in time or, with cosmology, in ln a. A step in bin b lasts 2^(b + 1)
/// of them and starts at a multiple of that.
using Tick = std::int64_t;

inline constexpr Bin top_bin = 56;
inline constexpr Bin no_bin = top_bin + 1;  ///< The lowest bin of no particles.

constexpr Tick ticks_in(Bin bin) { return Tick{2} << bin; }
inline constexpr Tick last_tick = ticks_in(top_bin);

/// The start of the step in `bin` that is under way just after `tick`.
constexpr Tick step_start(Bin bin, Tick tick) { return tick & -ticks_in(bin); }
constexpr Tick step_end(Bin bin, Tick tick) { return step_start(bin, tick) + ticks_in(bin); }

/// The highest bin whose steps end at `tick`.
Bin highest_active_bin(Tick tick);

/// An interval, as the factors that multiply comoving rates. Without cosmology all are its duration.
struct Interval {
  double drift = 0;    ///< The integral of dt / a^2, for positions and energies.
  double gravity = 0;  ///< Of dt / a.
  double hydro = 0;    ///< Of dt / a^(3 gamma - 3).
  double time = 0;

  friend Interval operator-(const Interval& a, const Interval& b) {
    return {a.drift - b.drift, a.gravity - b.gravity, a.hydro - b.hydro, a.time - b.time};
  }
};

/// Where one moment lies within the steps under way.
struct Clock {
  std::array<Interval, no_bin> elapsed{};             ///< Since the start of the step, by bin.
  std::array<Interval, no_bin> opening{}, closing{};  ///< The step's two halves, by bin.
  Bin active = 0;                                     ///< Steps in this bin and below end at this moment.
  double scale_factor = 1, hubble_rate = 0;
  Tick last = 0;  ///< When the particles' states were last brought up to date.

  [[nodiscard]] bool is_active(const Body& body) const { return body.bin <= active; }
};

class Timeline {
 public:
  /// `gamma` is the adiabatic index, which matters only with cosmology.
  explicit Timeline(const TimeSettings& settings, const std::optional<CosmologySettings>& cosmology = {},
                    double gamma = 5.0 / 3);

  [[nodiscard]] DateRange dates() const { return {settings_.begin, settings_.end}; }

  /// A date is what the user sets: a time or, with cosmology, a scale factor.
  [[nodiscard]] double date_at(Tick tick) const;
  [[nodiscard]] Tick tick_at(double date) const;
  [[nodiscard]] double time_at(Tick tick) const;

  [[nodiscard]] Interval interval(Tick from, Tick to) const;

  /// The moment `now`, for particles whose states were last brought up to date at `last`.
  /// The bins below `lowest` are left out.
  [[nodiscard]] Clock clock(Tick last, Tick now, Bin lowest = 1) const;

  /// A duration from now on, in the measure of dt_min and dt_max.
  [[nodiscard]] double measure(double dt, const Clock& clock) const {
    return cosmology_ ? dt * clock.hubble_rate : dt;
  }

  /// A duration from now on that is allowed, and long enough for a step in `bin`.
  [[nodiscard]] double ample_for(Bin bin, const Clock& clock) const {
    return std::max(tick_ * static_cast<double>(ticks_in(bin)), shortest_) / measure(1, clock);
  }

  /// Whether a particle that needs steps of this measure may have them. False for NaN.
  [[nodiscard]] bool allows(double step) const { return step >= shortest_; }

  /// The same, if dt_min were 0.
  [[nodiscard]] bool resolves(double step) const { return step >= tick_ * static_cast<double>(ticks_in(1)); }

  /// The bin, up to `highest`, for a particle that leaves `old` and needs steps of at most this measure.
  /// A step may at most double.
  [[nodiscard]] Bin next_bin(double step, Bin old, Bin highest) const {
    const double ticks = std::min(longest_step_, step) / tick_;
    const auto whole_ticks = static_cast<Tick>(std::max(ticks, static_cast<double>(ticks_in(1))));
    const int fitting = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(whole_ticks))) - 2;
    return static_cast<Bin>(std::min({fitting, old == 0 ? top_bin : old + 1, int{highest}}));
  }

  /// Makes clocks reach up to this bin, for steps that began under a larger dt_max.
  void cover(Bin bin) { longest_bin_ = std::max(longest_bin_, bin); }

 private:
  TimeSettings settings_;
  std::optional<CosmologySettings> cosmology_;
  double gamma_;
  double start_, length_;  ///< In time or ln a.
  double tick_;
  double shortest_, longest_step_ = 0;
  double start_time_;
  Bin longest_bin_ = top_bin;
};

}  // namespace starling::time
