#include "partition/curve.hpp"

#include <algorithm>
#include <cstddef>
#include <numeric>

namespace starling::partition {

std::vector<int> cut_along_curve(std::span<const double> work, int parts) {
  const std::ptrdiff_t cells = std::ssize(work);
  const double total = std::reduce(work.begin(), work.end());
  std::vector<int> owners(cells);
  double passed = 0;
  int part = 0;
  for (std::ptrdiff_t cell = 0; cell < cells; ++cell) {
    const double share = total > 0 ? work[cell] / total : 1 / static_cast<double>(cells);
    const bool part_is_full = (passed + share / 2) * parts >= part + 1;
    const bool cells_run_short = cells - cell < parts - part;
    if (cell > 0 && part + 1 < parts && (part_is_full || cells_run_short)) ++part;
    owners[cell] = part;
    passed += share;
  }
  return owners;
}

}  // namespace starling::partition
