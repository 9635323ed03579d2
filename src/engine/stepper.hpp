#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "engine/dataflow.hpp"
#include "engine/gravity_stages.hpp"
#include "engine/hydro_stages.hpp"
#include "engine/saved_state.hpp"
#include "engine/smooth_fields.hpp"

namespace starling::engine {

/// Runs steps on the present cells. Every member is collective.
class Stepper {
 public:
  explicit Stepper(Rank& rank);

  /// What step 0 needs and no earlier step has left: smoothing lengths, and accelerations to set the
  /// FMM's errors against.
  void prepare();

  void save(SavedState& saved) const;
  void resume(const SavedState& saved);

  /// Ahead of a rebuild.
  void forget_cells();

  /// Frees what the next step can predict again.
  void forget_predictions();

  /// Brings the `active` cells to the present moment, and returns the reports of all cells that changed.
  /// They may tell of faults.
  std::vector<Report> step(std::span<const CellId> active);

 private:
  using Reporter = std::function<std::optional<Report>(CellId)>;

  void settle_smoothing_lengths();
  void estimate_accelerations();
  void refresh_sources(std::span<const CellId> active);

  /// Returns false, with no particle changed, if some kernel outgrew the plan.
  bool attempt(std::span<const CellId> active, std::vector<Report>& reports);

  /// Runs the graph with a last stage on this rank's `cells`, and enters all ranks' reports in the atlas.
  std::vector<Report> finish(const Dataflow::Stage& stage, std::span<const CellId> cells,
                             const Reporter& reporter);

  Rank& rank_;
  Dataflow flow_;
  std::optional<HydroStages> hydro_;
  std::optional<GravityStages> gravity_;
  SmoothFields smooth_;

  std::vector<CellId> kicked_;  ///< Cells whose sources have the velocities of a step that has ended.
  std::uint64_t updates_since_refresh_ = 0;
  bool has_multipoles_ = false;
};

}  // namespace starling::engine
