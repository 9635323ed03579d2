#pragma once

#include <optional>
#include <vector>

#include "analysis/power/spectrum.hpp"
#include "comm/world.hpp"
#include "io/output_times.hpp"
#include "io/run_info.hpp"
#include "step/simulation.hpp"

namespace starling::app {

/// Throws an InputError unless the box is a periodic cube.
power::Volume volume_of(const io::RunInfo& run);

/// The power spectra that a run has yet to write.
class PowerOutput {
 public:
  /// Reads the keys, and neither communicates nor writes. `run` must have its domain.
  PowerOutput(Parameters& parameters, const io::RunInfo& run, const io::OutputTimes& snapshot_times,
              Warnings& warnings);

  /// Writes what is due after a step, and tells whether anything was. The first call makes the folders.
  /// Collective, but silent after that if nothing is due.
  bool write_due(const engine::Simulation& simulation, const comm::World& world, tasks::Scheduler& scheduler);

  [[nodiscard]] double bytes_per_rank(const io::TypeCounts& counts, int ranks, unsigned threads) const {
    return power::bytes_per_rank(settings_, counts, ranks, threads);
  }

  /// Goes on after a restart, from this number.
  void resume(const std::function<bool(double date)>& is_past, std::int64_t number);
  [[nodiscard]] std::int64_t number() const { return written_; }

 private:
  [[nodiscard]] std::optional<double> next_date() const;
  void write(const io::SnapshotView& view, const comm::World& world, tasks::Scheduler& scheduler);

  power::Settings settings_;
  power::Volume volume_;
  Units units_;
  std::vector<io::OutputTimes> schedules_;  ///< Those of the snapshots, its own, or both.
  bool has_folders_ = false;
  std::int64_t written_ = 0;
};

}  // namespace starling::app
