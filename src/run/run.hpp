#pragma once

#include <optional>

#include "run/outputs/conservation.hpp"
#include "run/seeding.hpp"
#include "run/setup/setup.hpp"
#include "step/source_terms.hpp"

namespace starling::app {

/// A simulation with its settings and its threads. It writes no file and prints nothing: a batch run and a
/// steered one do that around it. Members that are not const are collective.
class Run {
 public:
  /// There are no particles until begin() or resume().
  Run(const Options& options, Setup setup, const comm::World& world, bool shares_cores = true,
      engine::Observer* observer = nullptr);

  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  /// The initial conditions, once.
  engine::Start read_start();

  /// Each replaces any earlier particles.
  void begin(engine::Start start);
  void resume();

  void add(SourceTerm term);
  [[nodiscard]] const engine::SourceTerms& source_terms() const { return source_terms_; }

  /// Throws if a resumed run has yet to get the terms that it had.
  void refuse_to_drop_source_terms() const;

  engine::Simulation::Step step(const engine::Simulation::Requests& requests);

  /// After each step: seeds black holes, and stops a run that has diverged.
  void follow_up(io::StepRecord& record);

  /// What a checkpoint needs beside the simulation.
  [[nodiscard]] SavedRun saved(const Progress& progress, bool awaits_restart) const;

  [[nodiscard]] const Setup& setup() const { return setup_; }
  [[nodiscard]] const engine::Simulation& simulation() const { return *simulation_; }
  [[nodiscard]] tasks::Scheduler& scheduler() { return scheduler_; }
  [[nodiscard]] Conservation& conservation() { return *conservation_; }

 private:
  [[nodiscard]] engine::Host host() { return {world_, scheduler_, parallel_, observer_, &source_terms_}; }

  Setup setup_;
  const comm::World& world_;
  std::string flags_;
  engine::ParallelOptions parallel_;
  engine::Observer* observer_;
  tasks::Scheduler scheduler_;
  engine::SourceTerms source_terms_;
  std::optional<engine::Simulation> simulation_;
  std::optional<Conservation> conservation_;
  std::optional<Seeding> seeding_;
  std::int64_t last_step_ = 0;
};

}  // namespace starling::app
