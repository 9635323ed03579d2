#pragma once

#include <span>
#include <vector>

#include "engine/bucket.hpp"
#include "engine/rank.hpp"
#include "space/regions.hpp"

namespace starling::engine {

/// Deals cells to ranks by their modelled cost.
class Balancer {
 public:
  /// Collective. Sets new owners in `regions` if the present ones have grown unfair, and says whether it did.
  /// `cells` are the occupied leaves, and `held` is this rank's share of each region's particles.
  bool rebalance(const Rank& rank, std::span<const space::Regions::Id> cells, std::span<const Bucket> held,
                 space::Regions& regions);

 private:
  double achieved_ = 1;  ///< The imbalance of the last cut: with few cells, the next cannot do much better.
};

}  // namespace starling::engine
