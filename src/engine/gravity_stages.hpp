#pragma once

#include <span>
#include <vector>

#include "engine/dataflow.hpp"
#include "gravity/near_field.hpp"

namespace starling::engine {

/// Gravity's share of a step's graph, and the source tree that it reads.
class GravityStages {
 public:
  GravityStages(Rank& rank, Dataflow& flow);

  /// Frees the tree, ahead of a rebuild. The next refresh must be of all cells.
  void forget_tree();

  /// Frees the sources, which changes no result.
  void forget_sources();

  /// Collective: P2M and M2M at the present time for these cells, of all ranks. The others drift on.
  void refresh(std::span<const CellId> cells);

  /// Adds the tasks that set the field of the `active` cells, of all ranks. Those must be fresh.
  void add(std::span<const CellId> active, const gravity::Accuracy& accuracy);

 private:
  struct Scratch {
    fmm::TraversalScratch far;
    gravity::NearScratch near;
  };

  [[nodiscard]] bool is_placed(CellId id) const {
    return rank_.atlas.is_own(id) && rank_.cell(id).sources_at == rank_.now.tick;
  }
  void place_sources(CellId id);
  [[nodiscard]] fmm::Frontier frontier_of(CellId id, const gravity::Accuracy& accuracy,
                                          const fmm::Opening& opening) const;
  void plan(std::span<const CellId> active, const gravity::Accuracy& accuracy, const fmm::Opening& opening);

  Rank& rank_;
  Dataflow& flow_;
  std::optional<fmm::Truncation> truncation_;
  std::optional<gravity::MeshShare> mesh_share_;
  fmm::Forest forest_;
  Halo halo_;
  std::vector<Scratch> scratch_;
};

}  // namespace starling::engine
