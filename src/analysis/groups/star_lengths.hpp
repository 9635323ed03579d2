#pragma once

#include "base/physics.hpp"
#include "comm/world.hpp"
#include "io/output.hpp"
#include "io/star_kernel.hpp"
#include "tasks/scheduler.hpp"

namespace starling::groups {

/// The same particles, with a smoothing length for each star: that at which its kernel holds as much gas as
/// that of a gas particle would. Without gas the stars count, itself included. No bit depends on the number
/// of ranks or threads.
///
/// A kernel reaches no farther than half of a periodic box. In an open one the limit is twice the diagonal
/// of the particles' bounds, or the box's longest side if that is more.
///
/// Collective. Several threads call the view's `fill` at once.
io::SnapshotView with_star_lengths(io::SnapshotView view, const io::StarKernel& kernel,
                                   const SimulationBox& simulation_box, const comm::World& world,
                                   tasks::Scheduler& scheduler);

}  // namespace starling::groups
