#pragma once

#include <memory>
#include <optional>
#include <string>

#include "app/dump_command.hpp"
#include "app/group_output.hpp"
#include "app/options.hpp"
#include "app/power_output.hpp"
#include "engine/simulation.hpp"
#include "io/initial_files.hpp"
#include "io/output_times.hpp"
#include "io/run_info.hpp"
#include "io/snapshot.hpp"

namespace starling::app {

/// All that the flags, the parameter file and the layout of the initial conditions say about a run.
struct Setup {
  io::RunInfo run;
  io::InitialSettings initial;
  io::InitialFiles initial_files;
  std::shared_ptr<const potentials::Potential> potential;
  io::SnapshotSettings snapshots;
  io::OutputTimes snapshot_times, statistics_times;
  std::string statistics_file, timesteps_file;
  std::optional<DumpCommand> dump_command;
  std::optional<GroupOutput> groups;
  std::optional<PowerOutput> power;
  bool expects_checkpoints = false;
  io::Warnings warnings;

  [[nodiscard]] engine::Physics physics() const;
};

/// Checks everything short of the particles' values. It neither communicates nor writes.
Setup read_setup(const Options& options);

}  // namespace starling::app
