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

namespace starling::engine {

/// Runs steps on the present cells. Every member is collective but save() and those that forget.
class Stepper {
 public:
  explicit Stepper(Rank& rank);

  /// For the cells of a new tree: makes their multipoles, and tells the other ranks of them.
  void adopt_cells();

  /// What step 0 needs and no earlier step has left: smoothing lengths, and accelerations to set the
  /// FMM's errors against.
  void prepare();

  void save(SavedState& saved) const;
  void resume(const SavedState& saved);

  /// Frees what the next step can predict again.
  void forget_predictions();

  /// Brings the active cells to the present moment. The totals may tell of a fault. `requests` is asked for
  /// this rank's near the end.
  StepTotals step(const std::function<std::uint32_t()>& requests);

 private:
  using Reporter = std::function<std::optional<Report>(CellId)>;

  void settle_smoothing_lengths();
  void estimate_accelerations();

  /// Charts and drifts what the active cells need for the stages that are on, and starts their graph. Returns
  /// this rank's.
  std::vector<CellId> begin(const RemoteTree::IsActive& is_active, bool with_hydro,
                            const std::optional<gravity::Accuracy>& accuracy);

  /// Returns nothing, with the particles rewound, if some kernel outgrew the plan and the run can go on.
  std::optional<StepTotals> attempt(const std::function<std::uint32_t()>& requests);

  /// Runs the graph with both loops, and starts another. Returns whether a kernel outgrew the plan.
  bool run_hydro();

  /// What this rank has yet to publish.
  struct Outcome {
    std::vector<CellId> changed;
    StepTotals totals;
  };

  /// Runs the graph with a last stage on this rank's `cells`, in tree order, and enters the reports in its
  /// tree.
  Outcome finish(const Dataflow::Stage& stage, std::span<const CellId> cells, const Reporter& reporter);
  Outcome file_reports(std::vector<CellId> cells);

  /// The same ahead of step 0, and publishes. `change(cell)` returns whether it is still unsettled.
  void revise(const Dataflow::Stage& stage, std::span<const CellId> cells,
              const std::function<bool(Cell&)>& change);

  Rank& rank_;
  Dataflow flow_;
  comm::Post post_;  ///< For charts and requests.
  RemoteTree remote_tree_;
  std::optional<HydroStages> hydro_;
  std::optional<GravityStages> gravity_;
  SmoothFields smooth_;
  std::vector<std::optional<Report>>
      reports_;        ///< Of the last stage's cells, in tree order. It never shrinks.
  double worked_ = 0;  ///< Seconds, since step 0 or the restart.
};

}  // namespace starling::engine
