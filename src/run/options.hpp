#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "domain/parallel_options.hpp"
#include "galaxies/galaxies.hpp"
#include "io/files/hdf5.hpp"
#include "module/step_plan.hpp"
#include "params/faults.hpp"
#include "physics/potentials/potential.hpp"
#include "starling/simulation.hpp"
#include "tasks/scheduler.hpp"

namespace starling::app {

/// What a program that is built on this one adds.
struct Extension {
  std::shared_ptr<const potentials::Potential> field{};  ///< It stands for --external-gravity and its keys.
  std::vector<const engine::Module*> modules{};          ///< They act after the built-in ones.
  std::vector<SourceTerm> source_terms{};
};

/// What a caller that steers the run gives in place of files. Such a run writes only what it is told to.
struct Given {
  std::optional<std::string> parameters;            ///< The text of a parameter file.
  std::shared_ptr<const io::hdf5::Node> particles;  ///< Initial conditions, as a file in memory.
  std::optional<std::filesystem::path> checkpoint;  ///< To go on from.
};

/// Why a run stops before its end.
enum class Stop : std::uint8_t { no, time_limit, stop_file, sigusr1, sigterm, sigint };

/// The command line of a simulation.
struct Options {
  std::string parameter_file;
  std::vector<std::string> overrides;
  bool hydro = false, self_gravity = false, external_gravity = false, cosmology = false, stars = false;
  galaxies::Switches galaxies{};
  bool limiter = true, groups = false, power = false;
  bool dry_run = false, no_snapshots = false;
  bool restart = false, restart_or_start = false;
  double watchdog_seconds = 600;
  std::string selection_template;  ///< If not empty, the only thing to do is to write this file.
  std::optional<std::int64_t> last_step;
  int verbosity = 0;
  tasks::SchedulerOptions scheduler;
  engine::ParallelOptions parallel;
  bool records = false;
  Extension extension;
  std::optional<Given> steered;

  // What only the program may do to its process.
  std::function<void()> catch_interruptions = [] {};  ///< Called once there is a step to be saved.
  std::function<Stop()> caught_signal = [] { return Stop::no; };
  Faults faults;  ///< Of the flags, to be listed with those of the files.

  /// The help, the version or the keys, if asked for. Nothing else is then set, and nothing is to be run.
  std::optional<std::string> answer;
};

}  // namespace starling::app
