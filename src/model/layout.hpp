#pragma once

#include <vector>

#include "domain/rebuild/balance.hpp"
#include "model/playback.hpp"
#include "model/recording.hpp"
#include "space/regions.hpp"

namespace starling::model {

/// The top leaves and owners of a run on a cluster, from one epoch to the next. METIS cuts once, for the
/// costs of the whole recording. The cut is then adjusted to each epoch's, if more would be lost without that
/// than it costs.
class Layout {
 public:
  struct Home {
    space::Regions::Id top_leaf;
    int rank;
  };

  Layout(const Recording& recording, const Cluster& cluster, engine::Cut cut);

  struct Move {
    std::vector<Home> homes;  ///< By cell.
    Schedule price;           ///< Of repartitioning, and of sending those that change hands.
  };

  Move follow(const Recording::Epoch& epoch);

 private:
  [[nodiscard]] std::vector<Home> homes(const Recording::Epoch& epoch) const;

  Cluster cluster_;
  SimulationBox simulation_box_;
  space::Regions regions_;
  engine::Partitioner partitioner_;
};

}  // namespace starling::model
