#pragma once

#include <cstdint>

#include "module/physics_settings.hpp"
#include "time/timeline.hpp"

namespace starling::engine {

/// When something was made from a cell's particles.
struct Stamp {
  time::Tick tick = 0;
  double since_rebuild = 0;
};

/// The time of the step under way, and the physics as it is then. Nothing in it changes while tasks run.
struct StepContext {
  PhysicsSettings given;
  PhysicsSettings physics;  ///< With the comoving softenings and floors of the present scale factor.
  time::Timeline timeline;

  std::int64_t step = 0;
  time::Tick tick = 0;
  double time = 0;
  double since_rebuild = 0;  ///< As a factor of the drift.
  Bin longest = 0;           ///< No step may be in a higher bin.
  Bin ending_longest = 0;    ///< The same before this step. If that bin is active, so is every particle.
  double ample = 0;          ///< A criterion that permits this duration limits no step.
  std::size_t tier = 0;      ///< Tells what share of the particles is active.
  time::Clock before{};      ///< For particles as the last step left them.
  time::Clock after{};       ///< For particles that this step has brought up to date.

  [[nodiscard]] Stamp stamp() const { return {tick, since_rebuild}; }
  [[nodiscard]] bool solves_mesh() const { return physics.has_mesh() && ending_longest <= before.active; }

  /// The present time or scale factor, as the user counts it.
  [[nodiscard]] double date() const { return timeline.date_at(tick) * given.date_unit(); }
  [[nodiscard]] time::Tick tick_at(double date) const { return timeline.tick_at(date / given.date_unit()); }

  /// Sets the clocks and the physics as they are at the end of a step.
  void stand_at(const Stamp& stamp) {
    tick = stamp.tick;
    since_rebuild = stamp.since_rebuild;
    before = after = timeline.clock(tick, tick);
    physics = given.at(before.scale_factor);
  }
};

}  // namespace starling::engine
