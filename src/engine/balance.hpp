#pragma once

#include <span>
#include <vector>

#include "engine/bucket.hpp"
#include "engine/rank.hpp"
#include "space/regions.hpp"

namespace starling::engine {

/// The modelled cost of these particles: of an update, times how often they have one.
std::uint64_t work_of(const Rank& rank, const Particles& particles);
std::uint64_t work_of(const Rank& rank, const Bucket& particles);

/// Deals cells to ranks by their modelled cost.
class Balancer {
 public:
  /// Collective. Sets new owners in `regions` if the present ones have grown unfair, and says whether it did.
  /// `cells` are the occupied leaves, and `work` is that of each, on all ranks together.
  bool rebalance(const Rank& rank, std::span<const space::Regions::Id> cells,
                 std::span<const std::uint64_t> work, space::Regions& regions);

 private:
  double achieved_ = 1;  ///< The imbalance of the last cut: with few cells, the next cannot do much better.
};

}  // namespace starling::engine
