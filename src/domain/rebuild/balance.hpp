#pragma once

#include <optional>
#include <span>
#include <vector>

#include "domain/domain.hpp"
#include "domain/load_stats.hpp"
#include "domain/parallel_options.hpp"
#include "domain/rebuild/budget.hpp"
#include "domain/runtime.hpp"
#include "module/step_context.hpp"
#include "partition/recutter.hpp"
#include "space/regions.hpp"

namespace starling::engine {

/// By top leaf.
std::vector<int> owners_of(const space::Regions& regions);
void set_owners(space::Regions& regions, std::span<const int> owners);

/// The occupied leaves of `regions`, with their `loads`, joined where they touch.
partition::CellGraph top_leaf_graph(tasks::Scheduler& scheduler, const SimulationBox& simulation_box,
                                    const space::Regions& regions, std::span<const Load> loads);

/// Collective. Gives the cells work in the tiers that have yet to run, from their bins and a full step's
/// cost.
void foresee_work(const Runtime& runtime, const Domain& domain);

/// Chooses the owners of the top leaves, time after time.
class Partitioner {
 public:
  explicit Partitioner(Cut cut) : cut_(cut) {}

  [[nodiscard]] Cut cut() const { return cut_; }

  struct Partition {
    std::vector<int> owners;
    std::optional<double> metis_seconds{};  ///< If it has cut anew.
  };

  /// Top leaves that all lie on one rank go to METIS in any case.
  Partition assign(const space::Regions& regions, const partition::CellGraph& graph, int ranks,
                   bool may_call_metis);

 private:
  Cut cut_;
  partition::Recutter recutter_;
};

/// Keeps the ranks' shares even by the measured cost of their cells. Every rank comes to the same decisions.
class Balancer {
 public:
  explicit Balancer(Cut cut) : partitioner_(cut) {}

  /// After each step: all have waited for the busiest rank.
  void count_loss(const Runtime& runtime, const LoadStats& load_stats);

  /// Whether the losses since the last review exceed the price of another: within a rebuild, and by itself.
  [[nodiscard]] bool review_pays() const { return reviews_.allows(); }
  [[nodiscard]] bool rebalance_pays(const Runtime& runtime, const Domain& domain) const;

  /// Whether the particles have come to lie much less evenly than the last review left them.
  [[nodiscard]] bool is_lopsided(const Runtime& runtime, const space::Regions& regions) const;

  /// Collective. Sets the owners of the top leaves, and says whether any has changed. `loads` are by top
  /// leaf.
  bool review(const Runtime& runtime, const StepContext& now, std::span<const Load> loads,
              space::Regions& regions);

 private:
  Partitioner partitioner_;  ///< Rank 0 alone uses it.

  double taken_ = 0;  ///< Seconds in tasks on the busiest rank, since the last review.

  /// Paid for by those of the seconds that were above the mean. Most reviews need no METIS.
  Budget reviews_, metis_;

  double memory_imbalance_ = 1;
};

}  // namespace starling::engine
