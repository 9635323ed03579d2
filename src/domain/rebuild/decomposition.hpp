#pragma once

#include <vector>

#include "domain/rebuild/balance.hpp"
#include "domain/rebuild/sorting.hpp"
#include "domain/saved_state.hpp"

namespace starling::engine {

/// Keeps the cells fitted to the particles, and the ranks' shares to the work.
/// A stale tree is slower but never wrong, so rebuilding is a matter of cost alone.
///
/// The constructors, rebuild() and rebalance() are collective. They give the rank a new tree, in which only
/// its own cells have summaries until those are published.
class Decomposition {
 public:
  /// Makes the first cells from any share of the particles.
  Decomposition(const Runtime& runtime, Domain& domain, StepContext& now, Cut cut, Particles particles);

  /// Reads a checkpoint's cells, and assigns them to the ranks.
  Decomposition(const Runtime& runtime, Domain& domain, StepContext& now, Cut cut, const SavedState& saved,
                io::CheckpointReader& file);

  void save(SavedState& saved) const;

  /// Counts what the spreading of the active cells costs this step, and says whether the losses since the
  /// last rebuild now exceed the price of another.
  bool rebuild_pays();

  /// Collective. Whether a rebuild would split some cell for its many short steps.
  [[nodiscard]] bool has_short_step_cell() const;

  void count_loss(const LoadStats& load_stats) { balancer_.count_loss(runtime_, load_stats); }
  [[nodiscard]] bool rebalance_pays() const { return balancer_.rebalance_pays(runtime_, domain_); }

  /// Both return whether any top leaf has changed hands. Rebalancing moves whole cells, which changes no
  /// result.
  bool rebuild();
  bool rebalance();

  /// Where this rank's particles lie.
  [[nodiscard]] numa::Census pages() const;

 private:
  /// Takes its own cells from the rank, and frees gravity's sources.
  CellBatches pack_up();

  /// Sends what this rank holds to the owners of the top leaves, who are chosen anew if the `review` is due.
  template <class Migrant>
  bool migrate_to_owners(std::vector<Migrant>& migrants, bool review);

  /// With `releases`, it gives freed memory back as it goes.
  void make_cells(ParticleBatches particle_batches, Bin first_long_bin, bool releases);
  void move_in(CellBatches cell_batches);

  const Runtime& runtime_;
  Domain& domain_;
  StepContext& now_;
  space::Regions regions_;
  Balancer balancer_;
  double lost_updates_ = 0;
  std::uint64_t next_id_ = 0;
};

}  // namespace starling::engine
