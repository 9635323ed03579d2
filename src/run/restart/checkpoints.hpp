#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "comm/world.hpp"
#include "run/console.hpp"
#include "run/options.hpp"
#include "run/setup/setup.hpp"
#include "step/simulation.hpp"

namespace starling::app {

/// Decides when a run is saved and when it stops, and saves it. All but requests() and judge() are
/// collective.
class Checkpoints {
 public:
  struct Verdict {
    bool save = false;
    Stop stop = Stop::no;
    bool awaits_restart = true;
  };

  /// Checks that the folder can be written to. `age` has run since the program started.
  Checkpoints(const Setup& setup, const Options& options, const comm::World& world, const Stopwatch& age,
              Console& console);

  /// What this rank asks for, to travel with the totals of a step.
  [[nodiscard]] std::uint32_t requests(std::int64_t step);

  /// The same of all ranks, for after an output that may have taken long. Collective.
  [[nodiscard]] std::uint32_t poll(std::int64_t step);

  /// Given the `requests` of all ranks. `ends` tells that the step is the last in any case.
  [[nodiscard]] Verdict judge(const engine::Simulation& simulation, std::uint32_t requests, bool ends) const;

  void save(const engine::Simulation& simulation, SavedRun run);

  /// Answers the request, after the checkpoint: says so, and removes the stop file. Returns the command that
  /// resubmits the job, if that is to be run.
  [[nodiscard]] std::optional<std::string> stop(Stop reason) const;

 private:
  void refuse_to_replace_a_stranger() const;

  const RestartSettings& settings_;
  const Options& options_;
  const comm::World& world_;
  Console& console_;
  io::CheckpointLayout layout_;
  Stopwatch age_, since_saved_;
  std::optional<Stopwatch> since_asked_;
  double longest_wait_ = 0, longest_save_ = 0;  ///< Between two chances to stop, and for a checkpoint.

  bool has_folder_ = false;
  std::optional<std::uint64_t> last_salt_;  ///< Of the checkpoint that this run last wrote, or came from.
  bool last_collapsed_ = false;
};

}  // namespace starling::app
