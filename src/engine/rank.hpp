#pragma once

#include <memory>
#include <vector>

#include "comm/world.hpp"
#include "engine/atlas.hpp"
#include "engine/cell.hpp"
#include "engine/physics.hpp"
#include "tasks/scheduler.hpp"
#include "time/timeline.hpp"

namespace starling::engine {

/// The time of the step under way.
struct Moment {
  time::Tick tick = 0;
  double time = 0;
  double since_rebuild = 0;  ///< As a factor of the drift.
  Bin longest = 0;           ///< No step may be in a higher bin.
  Bin ending_longest = 0;    ///< The same before this step. If that bin is active, so is every particle.
  time::Clock before;        ///< For particles as the last step left them.
  time::Clock after;         ///< For particles that this step has brought up to date.

  [[nodiscard]] Stamp stamp() const { return {tick, since_rebuild}; }
};

/// What the parts of the engine on one rank share.
struct Rank {
  Physics given;
  Physics physics;  ///< As it is now.
  time::Timeline timeline;
  comm::World world;
  tasks::Scheduler& scheduler;

  Moment now{};
  Atlas atlas{};
  std::vector<std::unique_ptr<Cell>> cells{};  ///< By number: this rank's own, and copies made so far.

  /// Sets the clocks and the physics as they are at the end of a step.
  void stand_at(const Stamp& stamp) {
    now.tick = stamp.tick;
    now.since_rebuild = stamp.since_rebuild;
    now.before = now.after = timeline.clock(stamp.tick, stamp.tick);
    physics = given.at(now.before.scale_factor);
  }

  [[nodiscard]] bool solves_mesh() const {
    return physics.has_mesh() && now.ending_longest <= now.before.active;
  }

  [[nodiscard]] Cell& cell(CellId id) const { return *cells[id]; }

  /// Makes room for a copy of a cell, unless it is there. Not from a task.
  Cell& hold(CellId id) {
    if (!cells[id]) cells[id] = std::make_unique<Cell>();
    return *cells[id];
  }
};

}  // namespace starling::engine
