#pragma once

#include <bitset>
#include <cstdint>
#include <limits>

#include "analysis/groups/catalogue.hpp"
#include "base/physics.hpp"
#include "comm/world.hpp"
#include "io/output.hpp"
#include "tasks/scheduler.hpp"

// Friends-of-friends groups. No bit of a result depends on the number of ranks or threads.
namespace starling::groups {

/// By the number of the particle type.
using Types = std::bitset<7>;

struct Settings {
  double length = 0;           ///< Linking particles that are nearer than this are in one group.
  Types linking, attaching;    ///< An attaching particle joins the nearest linking one within that length.
  std::uint64_t min_size = 1;  ///< In linking particles, and at least 1.
  /// Of the group with the most linking particles. The least particle ID breaks ties.
  std::int64_t first_id = 1;
  std::int64_t no_group = std::numeric_limits<std::int32_t>::max();
};

struct Found {
  io::SnapshotView
      view;  ///< The same particles, with their group IDs. It is valid for as long as the original.
  Catalogue catalogue;
};

/// Collective. Several threads call the snapshot view's `fill` at once.
Found find_groups(const io::SnapshotView& view, const Settings& settings, const SimulationBox& simulation_box,
                  const comm::World& world, tasks::Scheduler& scheduler);

}  // namespace starling::groups
