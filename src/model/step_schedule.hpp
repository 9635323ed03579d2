#pragma once

#include <span>

#include "model/layout.hpp"
#include "model/playback.hpp"

namespace starling::model {

/// What the engine would make of a step of `epoch` on a cluster, with its cells in these `homes`.
Schedule schedule_step(const engine::Workload& step, const Recording::Epoch& epoch,
                       std::span<const Layout::Home> homes, const Cluster& cluster);

}  // namespace starling::model
