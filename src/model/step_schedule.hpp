#pragma once

#include <span>

#include "model/layout.hpp"
#include "model/playback.hpp"

namespace starling::model {

/// By cell: the other ranks that have been sent its parts since it last changed.
struct Copies {
  std::vector<int> summary, multipoles, sources;
};

/// What the engine would make of a step of `epoch` on a cluster, with its cells in these `homes`. The
/// `copies` pass from each step to the next.
Schedule schedule_step(const Workload& step, const Recording::Epoch& epoch,
                       std::span<const Layout::Home> homes, const Cluster& cluster, std::span<Copies> copies);

}  // namespace starling::model
