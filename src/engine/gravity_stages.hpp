#pragma once

#include <span>
#include <vector>

#include "engine/dataflow.hpp"
#include "engine/saved_state.hpp"
#include "gravity/near_field.hpp"

namespace starling::engine {

/// Gravity's share of a step's graph, and the source tree that it reads.
///
/// A cell's multipoles are made at the end of its step, for the moment when it is next active, so they travel
/// with the step's news. Until then they drift. None is made for later than the *horizon*, by which a few per
/// cent of the particles will have been updated, and at which all are made again.
class GravityStages {
 public:
  GravityStages(Rank& rank, Dataflow& flow);

  void save(SavedState& saved) const;

  /// Collective.
  void resume(const SavedState& saved);

  /// Frees the sources, which changes no result.
  void forget_sources();

  /// Makes the multipoles of this rank's cells, in a new atlas.
  void plant();

  /// After a step, makes the multipoles of the `changed` cells again. At the horizon it is collective, and
  /// adds all of this rank's cells to those.
  void renew(std::vector<CellId>& changed);

  /// The blocks, of those `wanted`, that the cells of `block` may open.
  [[nodiscard]] std::vector<BlockId> find_near(BlockId block, const gravity::Accuracy& accuracy,
                                               const fmm::Wanted& wanted) const;

  /// Adds the tasks that set the field of the `active` cells, of any rank.
  void add(std::span<const CellId> active, const gravity::Accuracy& accuracy);

 private:
  struct Scratch {
    fmm::TraversalScratch far;
    gravity::NearScratch near;
  };

  [[nodiscard]] bool is_placed(CellId id) const {
    return rank_.atlas.is_own(id) && rank_.cell(id).sources_at == rank_.now.tick;
  }
  void move_horizon();
  void expand(std::span<const CellId> cells, const time::Clock& clock);
  [[nodiscard]] fmm::Opening opening_now(const gravity::Accuracy& accuracy) const;
  [[nodiscard]] fmm::Outline outline_of(NodeId node, const gravity::Accuracy& accuracy) const;
  [[nodiscard]] fmm::Frontier frontier_of(CellId id, const gravity::Accuracy& accuracy,
                                          const fmm::Opening& opening) const;
  void plan(std::span<const CellId> active, const gravity::Accuracy& accuracy, const fmm::Opening& opening);

  Rank& rank_;
  Dataflow& flow_;
  std::optional<fmm::Truncation> truncation_;
  std::optional<gravity::MeshShare> mesh_share_;
  fmm::Forest& forest_;
  time::Tick refreshed_ = 0;  ///< The last horizon, from which the forest counts its time.
  time::Tick horizon_ = 0;
  Halo halo_;
  std::vector<Scratch> scratch_;
};

}  // namespace starling::engine
