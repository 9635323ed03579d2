#pragma once

#include <span>
#include <vector>

#include "engine/balance.hpp"
#include "engine/saved_state.hpp"
#include "engine/sorting.hpp"

namespace starling::engine {

/// Keeps the cells fitted to the particles, and the ranks' shares to the work.
/// A stale tree is slower but never wrong, so rebuilding is a matter of cost alone.
class Decomposition {
 public:
  /// Collective: makes the first cells from any share of the particles.
  Decomposition(Rank& rank, Particles particles);

  /// Collective: deals a checkpoint's cells to the ranks, and reads their particles.
  Decomposition(Rank& rank, const SavedState& saved, io::CheckpointReader& file);

  void save(SavedState& saved) const;

  /// Counts what the spreading of the `active` cells costs this step, and says whether the losses since the
  /// last rebuild now exceed the price of another.
  bool rebuild_pays(std::span<const CellId> active);

  /// Collective. Replaces the rank's atlas and cells. Returns whether cells were dealt to ranks anew.
  bool rebuild();

  /// Where this rank's particles lie.
  [[nodiscard]] numa::Census pages() const;

 private:
  bool make_cells(Buckets buckets);

  /// Makes the atlas from the regions, and this rank's cells, empty. Returns those.
  std::vector<CellId> open_cells();

  Rank& rank_;
  space::Regions regions_;
  std::vector<space::Regions::Id> region_of_cell_;
  Balancer balancer_;
  double lost_updates_ = 0;
};

}  // namespace starling::engine
