#pragma once

#include <memory>
#include <optional>
#include <string>

#include "io/initial/files.hpp"
#include "io/output_times.hpp"
#include "io/run_info.hpp"
#include "io/snapshot/writer.hpp"
#include "run/options.hpp"
#include "run/outputs/group_output.hpp"
#include "run/outputs/power_output.hpp"
#include "run/restart/restart_settings.hpp"
#include "run/restart/resumption.hpp"
#include "step/simulation.hpp"

namespace starling::app {

/// All that the flags, the parameter file and the layout of the initial conditions say about a run.
struct Setup {
  io::RunInfo run;
  io::InitialSettings initial;
  io::InitialFiles initial_files;  ///< Empty on a restart.
  Origin origin;
  std::shared_ptr<const potentials::Potential> potential;
  std::shared_ptr<engine::StepPlan> plan = std::make_shared<engine::StepPlan>();
  io::SnapshotSettings snapshots;
  io::OutputTimes snapshot_times, statistics_times;
  std::string statistics_file, timesteps_file;
  std::optional<std::string> star_formation_file, dump_command;
  std::optional<GroupOutput> groups;
  std::optional<PowerOutput> power;
  RestartSettings restarts;
  std::optional<Resumed> resumed;
  Warnings warnings;

  /// Only in a dry run that has faults and can still check the particles. Then the rest may be incomplete.
  Faults faults;

  [[nodiscard]] std::vector<std::string> logs() const;
  [[nodiscard]] engine::PhysicsSettings physics() const;
  [[nodiscard]] io::CheckpointLayout checkpoint_layout(int ranks) const;
};

/// Checks everything short of the particles' values, and throws one SharedError with all the faults. It
/// writes nothing. Collective.
Setup read_setup(const Options& options, const comm::World& world);

}  // namespace starling::app
