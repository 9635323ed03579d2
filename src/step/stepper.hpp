#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "domain/saved_state.hpp"
#include "exchange/dataflow.hpp"
#include "exchange/publish.hpp"
#include "exchange/remote_tree.hpp"
#include "step/gravity/smooth_fields.hpp"
#include "step/gravity/stages.hpp"
#include "step/hydro/stages.hpp"
#include "step/kick.hpp"
#include "step/modules/stages.hpp"
#include "step/modules/stellar_stages.hpp"
#include "step/source_terms.hpp"

namespace starling::engine {

/// Runs steps on the present cells. Every member is collective but save(), fault_of() and those that forget.
class Stepper {
 public:
  Stepper(const Runtime& runtime, Domain& domain, const StepContext& now, Observer& observer);

  /// Brings the active cells to the present moment. The totals may tell of a fault. `requests` is asked for
  /// this rank's near the end.
  StepTotals step(const std::function<std::uint32_t()>& requests);

  /// For the cells of a new tree: makes their multipoles, and tells the other ranks of them.
  void adopt_cells();

  /// What step 0 needs and no earlier step has left: smoothing lengths, and accelerations to set the
  /// FMM's errors against.
  void prepare();

  /// Lets the modules get ready for the present moment. A step does that itself.
  void prepare_modules();

  /// Ahead of a step.
  void take_rates(const SourceTerms& terms) { terms.evaluate(runtime_, domain_, now_, data_.kicks); }

  void seed(std::span<const std::uint64_t> ids);

  void save(SavedState& saved) const;
  void resume(const SavedState& saved);

  /// Frees the predicted gas, or that and gravity's sources. The next step makes them again.
  void forget_gas();
  void forget_predictions();

  [[nodiscard]] const Fault& fault_of(CellId id) const { return *data_.kicks[id].fault; }

 private:
  /// Which cells are active, and what is to be computed for them.
  struct Scope {
    RemoteTree::IsActive is_active;
    bool with_hydro;
    std::optional<gravity::Accuracy> gravity;
    bool is_repeat = false;
  };

  /// What this rank has yet to publish.
  struct Outcome {
    std::vector<CellId> changed;
    StepTotals totals;
  };

  // The phases of a step. Those that take the `active` cells take what plan() returns.
  std::vector<CellId> plan(const Scope& scope);
  void predict(const Scope& scope);

  /// Begins a graph, and leaves it to be run.
  void add_gravity(const Scope& scope, std::span<const CellId> active);

  /// Returns false if some kernel has outgrown the plan. Without gas it leaves its graph for the kicks to
  /// join.
  bool compute_forces(const Scope& scope, std::span<const CellId> active);
  StepTotals undo_step(std::span<const CellId> active);
  Outcome apply_sources_and_edits(std::span<const CellId> active);
  void let_stars_act(std::span<const CellId> active, Outcome& outcome);
  StepTotals publish_step(Outcome outcome, std::uint32_t requests);

  using Finisher = std::function<std::optional<Report>(CellId, std::span<const sph::WakeUp>)>;
  using Reporter = std::function<std::optional<Report>(CellId)>;

  /// Calls `finish` for the `active` cells and those that are woken. `addressed` is empty, or holds the
  /// active cells and those with messages from modules.
  Outcome finish_cells(std::span<const CellId> active, std::span<const CellId> addressed,
                       const Finisher& finish);

  /// Runs the graph with a last stage on this rank's `cells`, in tree order, and enters the reports in its
  /// tree.
  Outcome run_last_stage(const Stage& stage, std::span<const CellId> cells, const Reporter& reporter);
  Outcome file_reports(std::vector<CellId> cells);
  StepTotals publish(std::span<const CellId> changed, const StepTotals& own = {});

  // Ahead of step 0.
  void settle_smoothing_lengths();
  void estimate_accelerations();

  /// Runs a last stage and publishes. `change(id)` returns whether the cell is still unsettled.
  void revise(const Stage& stage, std::span<const CellId> cells, const std::function<bool(CellId)>& change);

  const Runtime& runtime_;
  Domain& domain_;
  const StepContext& now_;
  Dataflow flow_;
  comm::Post post_;  ///< For the remote tree and for requests.
  RemoteTree remote_tree_;
  StepData data_;
  Integrator integrator_;
  Nesting nesting_;
  std::optional<HydroStages> hydro_;
  std::optional<GravityStages> gravity_;
  std::optional<ModuleStages> modules_;
  std::optional<StellarStages> stellar_;
  SmoothFields smooth_;
  std::vector<std::optional<Report>>
      reports_;        ///< Of the last stage's cells, in tree order. It never shrinks.
  double worked_ = 0;  ///< Seconds, since step 0 or the restart.
};

}  // namespace starling::engine
