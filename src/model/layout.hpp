#pragma once

#include <vector>

#include "engine/sharing.hpp"
#include "model/recording.hpp"
#include "space/regions.hpp"

namespace starling::model {

/// The blocks and owners that a run on so many ranks settles on: one cut, for the costs of the whole
/// recording.
class Layout {
 public:
  struct Home {
    space::Regions::Id block;
    int rank;
  };

  Layout(const Recording& recording, int ranks, engine::Cut cut);

  [[nodiscard]] int ranks() const { return ranks_; }

  /// By cell.
  [[nodiscard]] std::vector<Home> homes(const Recording::Epoch& epoch) const;

 private:
  int ranks_;
  space::Regions regions_;
};

}  // namespace starling::model
