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
  double since_rebuild = 0;
  time::Clock before;  ///< For particles as the last step left them.
  time::Clock after;   ///< For particles that this step has brought up to date.
};

/// What the parts of the engine on one rank share.
struct Rank {
  Physics physics;
  time::Timeline timeline;
  comm::World world;
  tasks::Scheduler& scheduler;

  Moment now{};
  Atlas atlas{};
  std::vector<std::unique_ptr<Cell>> cells{};  ///< By number: this rank's own, and copies made so far.

  [[nodiscard]] Cell& cell(CellId id) const { return *cells[id]; }

  /// Makes room for a copy of a cell, unless it is there. Not from a task.
  Cell& hold(CellId id) {
    if (!cells[id]) cells[id] = std::make_unique<Cell>();
    return *cells[id];
  }
};

}  // namespace starling::engine
