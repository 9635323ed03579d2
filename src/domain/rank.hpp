#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "comm/world.hpp"
#include "domain/cell.hpp"
#include "domain/global_tree.hpp"
#include "domain/load_stats.hpp"
#include "domain/parallel_options.hpp"
#include "domain/physics_settings.hpp"
#include "domain/rebuild/top_leaves.hpp"
#include "domain/recorder.hpp"
#include "tasks/scheduler.hpp"
#include "time/timeline.hpp"

namespace starling::engine {

/// The time of the step under way.
struct Moment {
  time::Tick tick = 0;
  double time = 0;
  double since_rebuild = 0;  ///< As a factor of the drift.
  Bin longest = 0;           ///< No step may be in a higher bin.
  double ample = 0;          ///< A criterion that permits this duration limits no step.
  std::size_t tier = 0;
  Bin ending_longest = 0;  ///< The same before this step. If that bin is active, so is every particle.
  bool is_repeat = false;  ///< Of a step in which some kernel outgrew the plan.
  time::Clock before;      ///< For particles as the last step left them.
  time::Clock after;       ///< For particles that this step has brought up to date.

  [[nodiscard]] Stamp stamp() const { return {tick, since_rebuild}; }
};

/// What the parts of the engine on one rank share.
struct Rank {
  PhysicsSettings given;
  PhysicsSettings physics;  ///< As it is now.
  time::Timeline timeline;
  comm::World world;
  tasks::Scheduler& scheduler;
  JobSize job{};

  Moment now{};
  space::Box root{};  ///< The region of the whole tree.
  GlobalTree tree{};
  std::vector<std::unique_ptr<Cell>>
      cells{};             ///< By node: this rank's own, and copies of the others in the tree.
  fmm::Forest forest{};    ///< With gravity.
  LoadStats load_stats{};  ///< Since it was last published.
  ParallelOptions parallel{};
  std::optional<Recorder> recorder{};

  /// Sets the clocks and the physics as they are at the end of a step.
  void stand_at(const Stamp& stamp) {
    now.tick = stamp.tick;
    now.since_rebuild = stamp.since_rebuild;
    now.before = now.after = timeline.clock(stamp.tick, stamp.tick);
    physics = given.at(now.before.scale_factor);
  }

  /// The present time or scale factor, as the user counts it.
  [[nodiscard]] double date() const { return timeline.date_at(now.tick) * given.date_unit(); }
  [[nodiscard]] time::Tick tick_at(double date) const { return timeline.tick_at(date / given.date_unit()); }

  [[nodiscard]] bool solves_mesh() const {
    return physics.has_mesh() && now.ending_longest <= now.before.active;
  }

  /// A smaller run takes little more memory than the program itself.
  [[nodiscard]] bool spares_memory() const { return tree.whole().count > 200'000; }

  /// Whether a step that updates so many of this rank's particles frees what it can as it goes. A recorder
  /// measures the cells' parts afterwards.
  [[nodiscard]] bool uses_wavefront(std::uint64_t particles) const {
    return !recorder && particles > std::uint64_t{parallel.sweep_above} * scheduler.workers();
  }

  /// From any task.
  void count_message(const comm::Bytes& bytes) {
    ++std::atomic_ref(load_stats.most_messages);
    std::atomic_ref(load_stats.bytes) += bytes.size();
  }

  [[nodiscard]] Cell& cell(CellId id) const { return *cells[id]; }
};

}  // namespace starling::engine
