#pragma once

#include <cstdint>
#include <filesystem>
#include <list>
#include <optional>

#include "comm/world.hpp"
#include "io/files/file_lock.hpp"
#include "io/files/text_file.hpp"
#include "run/console.hpp"
#include "run/options.hpp"
#include "run/setup/setup.hpp"
#include "step/simulation.hpp"

namespace starling::app {

/// The snapshots, the analysis and the logs of a run.
class Outputs {
 public:
  /// Makes the folders, so that one that cannot be written stops the run before its first step. Collective.
  Outputs(const Setup& setup, const Options& options, const engine::Simulation& simulation,
          const comm::World& world, tasks::Scheduler& scheduler, Console& console);

  /// Once nothing can refuse the run: sets earlier outputs aside, and opens the logs. On a restart, those
  /// lose their rows from after the checkpoint. Collective.
  void begin(const Options& options);

  /// Writes whatever is due after a step, and notes it in the record. Collective, but silent if nothing is.
  void write_due(io::StepRecord& record);

  /// Ahead of a checkpoint, this also waits until the logs are on the disk.
  void log(const io::StepRecord& record);

  [[nodiscard]] Progress progress() const;
  [[nodiscard]] const std::filesystem::path& last_snapshot() const { return last_snapshot_; }

 private:
  [[nodiscard]] bool has_catalogues() const { return setup_.groups && setup_.groups->has_catalogues(); }
  void lock_series();
  void open_logs(unsigned threads);
  void write_snapshot(const io::SnapshotView& view);
  void count_held_kernels();

  const Setup& setup_;
  const engine::Simulation& simulation_;
  const comm::World& world_;
  tasks::Scheduler& scheduler_;
  Console& console_;
  io::OutputTimes snapshot_times_, statistics_times_;
  std::optional<PowerOutput> power_;
  std::optional<io::SnapshotWriter> snapshots_;
  std::optional<io::TextFile> statistics_, timesteps_, star_formation_;  ///< On rank 0.
  std::list<io::FileLock> locks_;                                        ///< Likewise.
  std::filesystem::path last_snapshot_;
  engine::HeldKernels held_kernels_;  ///< As last reported.
  std::uint64_t outside_tables_ = 0;  ///< When the log last told of them.
};

}  // namespace starling::app
