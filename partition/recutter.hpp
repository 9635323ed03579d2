#pragma once

#include <span>
#include <vector>

#include "partition/partition.hpp"

namespace starling::partition {

/// Follows a graph whose weights change. It refines the present cut, which moves little, and goes back to
/// METIS when the result is clearly worse than METIS's last.
class Recutter {
 public:
  std::vector<int> next(const CellGraph& graph, int parts, std::span<const int> present);

 private:
  /// Of the last cut from METIS.
  double loss_ = 0, traffic_ = -1;
};

}  // namespace starling::partition
