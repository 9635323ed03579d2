#pragma once

#include <array>
#include <cstdint>

#include "base/particles.hpp"
#include "base/physics.hpp"

namespace starling::time {

/// The run lasts 2^57 ticks. A step in bin b lasts 2^(b + 1) of them and starts at a multiple of that.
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

/// Where one moment lies within the steps under way.
struct Clock {
  std::array<double, no_bin> elapsed{};  ///< Since the start of the step, by bin.
  std::array<float, no_bin> length{};    ///< Of the whole step, by bin.
  Bin active = 0;                        ///< Steps in this bin and below end at this moment.

  [[nodiscard]] bool is_active(const Body& body) const { return body.bin <= active; }
};

class Timeline {
 public:
  explicit Timeline(const TimeSettings& settings);

  [[nodiscard]] double time_at(Tick tick) const;
  [[nodiscard]] Tick tick_at(double time) const;
  [[nodiscard]] double duration(Tick ticks) const { return static_cast<double>(ticks) * tick_; }

  /// The moment `now`, for particles whose states were last brought up to date at `last`.
  [[nodiscard]] Clock clock(Tick last, Tick now) const;

  /// Whether a particle that needs steps of `dt` may have them. False for NaN.
  [[nodiscard]] bool allows(double dt) const { return dt >= shortest_; }

  /// The bin for a particle that leaves `old` and needs steps of at most `dt`. A step may at most double,
  /// and only if the longer one can start now, when bins up to `active` do.
  [[nodiscard]] Bin next_bin(double dt, Bin old, Bin active) const;

 private:
  TimeSettings settings_;
  double tick_;
  double shortest_;
};

}  // namespace starling::time
