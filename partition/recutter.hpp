#pragma once

#include <span>
#include <vector>

#include "partition/partition.hpp"

namespace starling::partition {

/// Follows a graph whose weights change. Refining the present cut is quick and moves little, so METIS is
/// needed only when that falls clearly short of its last cut.
class Recutter {
 public:
  /// Refines the `owners`, once there has been a cut, and returns whether that was enough.
  bool adjust(const CellGraph& graph, int parts, std::span<int> owners) const;

  std::vector<int> cut_anew(const CellGraph& graph, int parts, std::span<const int> present);

 private:
  /// Of the last cut from METIS.
  double loss_ = 0, traffic_ = -1;
};

}  // namespace starling::partition
