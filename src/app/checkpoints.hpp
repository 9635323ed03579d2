#pragma once

#include <cstdint>
#include <optional>

#include "app/console.hpp"
#include "app/options.hpp"
#include "app/setup.hpp"
#include "comm/world.hpp"
#include "engine/simulation.hpp"

namespace starling::app {

/// From now on, SIGUSR1 asks for a checkpoint and a stop. Call it first: until then the signal kills.
void catch_stop_signal();

/// Decides when a run is saved and when it stops, and saves it. All but requests() and judge() are
/// collective.
class Checkpoints {
 public:
  enum class Stop : std::uint8_t { no, time_limit, stop_file, signal };

  struct Verdict {
    bool save = false;
    Stop stop = Stop::no;
  };

  /// Checks that the folder can be written to. `age` has run since the program started.
  Checkpoints(const Setup& setup, const Options& options, const comm::World& world, const Stopwatch& age,
              Console& console);

  /// What this rank asks for, to travel with the news of a step.
  [[nodiscard]] std::uint32_t requests(std::int64_t step) const;

  /// The same of all ranks, for after an output that may have taken long. Collective.
  [[nodiscard]] std::uint32_t poll(std::int64_t step) const;

  /// Given the `requests` of all ranks. `ends` tells that the step is the last in any case.
  [[nodiscard]] Verdict judge(const engine::Simulation& simulation, std::uint32_t requests, bool ends) const;

  void save(const engine::Simulation& simulation, std::int64_t step, const Progress& progress);

  /// Answers the request, after the checkpoint: says so, and removes the stop file or resubmits the job.
  void stop(Stop reason) const;

 private:
  void refuse_to_replace_a_stranger() const;

  const Setup& setup_;
  const RestartSettings& settings_;
  const Options& options_;
  const comm::World& world_;
  Console& console_;
  Stopwatch age_, since_saved_;

  bool has_folder_ = false;
  std::optional<std::uint64_t> last_salt_;  ///< Of the checkpoint that this run last wrote, or came from.
  bool last_collapsed_ = false;
};

}  // namespace starling::app
