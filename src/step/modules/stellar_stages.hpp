#pragma once

#include <map>
#include <span>
#include <vector>

#include "base/exact_sum.hpp"
#include "step/modules/delivery.hpp"
#include "step/modules/neighbour_finder.hpp"

namespace starling::engine {

/// Runs the plan's loops around stars and black holes, at the end of a step in which some are active.
class StellarStages {
 public:
  StellarStages(const Runtime& runtime, const Domain& domain, const StepContext& now);

  /// Collective. Returns this rank's cells that have changed, in tree order, and adds its updates to
  /// `counts`.
  std::vector<CellId> act(const Moment& moment, std::span<const CellId> active,
                          GalaxyCounts<ExactSum>& counts);

  /// Then, from a task for each of those cells: removes the gas that has been swallowed.
  void finish(CellId id);

 private:
  /// An active particle. It acts on a copy of itself, so that others may meanwhile read it as it was.
  struct Actor {
    CellId cell;
    std::uint32_t index;
    NeighbourFinder::Query query;
    Table<Stellar> copy;
    bool has_acted = false;
  };

  /// What one worker has posted, and its memory.
  struct Desk {
    Mailbag to_gas, to_peers, replies;
    std::vector<Neighbour> found, gas, peers;
    std::vector<double> distances;
  };

  [[nodiscard]] const StellarLoop& loop(std::uint32_t number) const {
    return now_.physics.plan->stellar_loops[number];
  }

  std::vector<Actor> choose_actors(const Moment& moment, std::span<const CellId> cells);
  [[nodiscard]] double first_radius(const Moment& moment, CellId id, std::uint32_t index,
                                    const StellarLoop& its) const;

  /// Widens the actor's search unless it can act.
  void try_to_act(const Moment& moment, Actor& actor, std::span<const Neighbour> remote, Desk& desk);

  /// Returns how many letters to the gas, letters that may be answered, and letters to peers all ranks have.
  std::array<std::uint64_t, 3> let_all_act(const Moment& moment, std::span<Actor> actors);

  using Handler = std::function<void(CellId, const Delivery&, Desk&)>;
  void deliver(Mailbag Desk::* bag, std::vector<CellId>& changed, const Handler& handle);

  const Runtime& runtime_;
  const Domain& domain_;
  const StepContext& now_;
  NeighbourFinder finder_;
  std::vector<Desk> desks_;
  CellArray<std::map<std::uint32_t, Fate>> fates_;
  double widest_ = 0;  ///< No search goes further in this step.
};

}  // namespace starling::engine
