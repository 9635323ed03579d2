#pragma once

#include <optional>
#include <string>

#include "comm/world.hpp"
#include "tasks/scheduler.hpp"

namespace starling::app {

/// What the affinity masks leave to the rank that is worst off. Each CPU is divided among the ranks that
/// may run on it.
struct CpuShare {
  double cpus = 1;
  bool masks_overlap = false;

  /// Collective.
  static CpuShare measure(const comm::World& world);

  /// As many as fit, and at least one.
  [[nodiscard]] unsigned threads() const;

  /// A warning if threads would take turns on a CPU.
  [[nodiscard]] std::optional<std::string> crowding(const tasks::SchedulerOptions& options) const;
};

}  // namespace starling::app
