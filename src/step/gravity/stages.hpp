#pragma once

#include <span>
#include <vector>

#include "domain/saved_state.hpp"
#include "exchange/dataflow.hpp"
#include "physics/gravity/gravity.hpp"
#include "physics/gravity/near_field.hpp"
#include "step/gravity/nesting.hpp"
#include "step/step_data.hpp"

namespace starling::engine {

/// Gravity's share of a step's graph, and the source tree that it reads.
///
/// A cell's sources and multipoles are made at the end of its step, for the moment when it is next active, so
/// they travel with the step's totals. Until then they drift. None is made for later than the *horizon*, by
/// which a few per cent of the particles will have been updated, and at which all are made again.
class GravityStages {
 public:
  GravityStages(const Runtime& runtime, Domain& domain, const StepContext& now, const Nesting& nesting,
                Dataflow& flow, CellArray<KickCell>& kicks);

  void save(SavedState& saved) const;
  void resume(const SavedState& saved);

  /// Frees the sources and subtrees until they are renewed or the next step begins, which changes no result.
  void forget_sources();
  void begin_step();

  /// Makes the multipoles of this rank's cells, in a new tree.
  void plant();

  /// Makes the sources and multipoles of `cells`, whose particles are as `clock` has them.
  void expand(std::span<const CellId> cells, const time::Clock& clock);

  /// After a step, makes the multipoles of the `changed` cells again. At the horizon it is collective, and
  /// adds all of this rank's cells to those.
  void renew(std::vector<CellId>& changed);

  /// The top leaves, of those `wanted`, that the cells of `top_leaf` may open.
  [[nodiscard]] std::vector<TopLeafId> find_near(TopLeafId top_leaf, const gravity::Accuracy& accuracy,
                                                 const fmm::Wanted& wanted) const;

  /// Finds what the `active` cells read from other ranks, for the caller to request.
  Halo& plan(std::span<const CellId> active, const Peers& peers, const gravity::Accuracy& accuracy);

  /// Adds the tasks that set their field. Returns the last for each.
  std::vector<tasks::TaskId> add(const gravity::Accuracy& accuracy);

  /// Frees the active cells' sources and subtrees, which the step outdates, after the tasks that add()
  /// returned.
  void release_sources_after(std::span<const tasks::TaskId> readers);

 private:
  /// A cell's walk of the tree, from one of its tasks to the next.
  struct Walk {
    fmm::Frontier frontier;
    fmm::Targets targets;
  };

  struct Scratch {
    fmm::TraversalScratch far;
    gravity::NearScratch near;
  };

  void move_horizon();

  /// Beside so many nested meshes.
  [[nodiscard]] fmm::Opening opening_now(const gravity::Accuracy& accuracy, std::size_t depth) const;
  [[nodiscard]] fmm::Outline outline_of(NodeId node, const gravity::Accuracy& accuracy) const;

  /// Whether threads share a cell's direct sums, as in a step with few active particles.
  [[nodiscard]] bool shares_cells() const;

  /// Whether they share its traversal too, as when there is a thread for every two of those.
  [[nodiscard]] bool splits_cells() const;

  /// Whether the frontiers are found before the graph: for other ranks, or for a cell's
  /// parts.
  [[nodiscard]] bool plans_ahead() const;
  void find_sources(CellId id, const gravity::Accuracy& accuracy);
  [[nodiscard]] std::uint32_t near_parts(CellId id) const;
  std::vector<tasks::TaskId> add_near_field();
  std::vector<tasks::TaskId> add_split_cells(const gravity::Accuracy& accuracy);

  const Runtime& runtime_;
  Domain& domain_;
  const StepContext& now_;
  const Nesting& nesting_;
  Dataflow& flow_;
  CellArray<KickCell>& kicks_;
  CellArray<Walk> walks_;
  fmm::Forest& forest_;
  time::Tick refreshed_ = 0;  ///< The last horizon, from which the forest counts its time.
  time::Tick horizon_ = 0;
  double present_ = 0;  ///< In the forest's time.
  bool has_forgotten_ = false;
  Halo halo_;
  std::vector<Scratch> scratch_;
};

}  // namespace starling::engine
