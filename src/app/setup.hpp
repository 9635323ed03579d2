#pragma once

#include <string>

#include "app/options.hpp"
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
  io::SnapshotSettings snapshots;
  io::OutputTimes snapshot_times, statistics_times;
  std::string statistics_file, timesteps_file;
  bool expects_checkpoints = false;
  io::Warnings warnings;

  [[nodiscard]] engine::Physics physics() const;
};

/// Checks everything short of the particles' values. It neither communicates nor writes.
Setup read_setup(const Options& options);

}  // namespace starling::app
