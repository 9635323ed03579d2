#pragma once

#include <algorithm>
#include <span>

#include "numa/array.hpp"
#include "solvers/xs/grid.hpp"
#include "solvers/xs/scale.hpp"
#include "tasks/scheduler.hpp"

namespace starling::xs {

/// How the interval of an energy is found. A hash of one bin is a bisection of each nuclide's whole grid.
struct Search {
  bool unionized = false;  ///< A row for every point of every nuclide, in place of one for each bin.
  std::uint32_t bins = 1;
  Scale scale{0, 1, false};
};

/// By nuclide, the first and the last interval in which an energy may lie.
struct Bracket {
  const std::uint32_t *low, *high;
};

/// Rows of every nuclide's interval, at rising energies.
class Index {
 public:
  Index(tasks::Scheduler& scheduler, std::span<const Grid> grids, const Search& search);

  [[nodiscard]] Bracket locate(double energy, tasks::WorkerId worker) const {
    const std::uint32_t* rows = rows_.seen_by(worker).data();
    if (!search_.unionized) {
      const std::uint32_t* row = rows + nuclides_ * search_.scale.bin(energy, search_.bins);
      return {row, row + nuclides_};
    }
    const std::span<const double> later = energies_.span().subspan(1);
    const std::uint32_t* row = rows + nuclides_ * (std::ranges::upper_bound(later, energy) - later.begin());
    return {row, row};
  }

  [[nodiscard]] const Scale& scale() const { return search_.scale; }
  [[nodiscard]] const numa::Copies& copies() const { return rows_.copies(); }

 private:
  void fill_rows(std::span<const Grid> grids, std::size_t first, std::size_t last);

  Search search_;
  std::size_t nuclides_;
  numa::Array<double> energies_;  ///< If unionized, that of each row.
  numa::Array<std::uint32_t> rows_;
};

/// A task that writes `bytes` of a table. First touch means by the caller, so under it such tasks claim to be
/// too small to share.
inline tasks::Task loading_task(const tasks::Scheduler& scheduler, std::size_t bytes) {
  const bool alone = scheduler.memory().usual().policy == numa::Policy::first_touch;
  return {.kind = "load", .cost = alone ? 0 : static_cast<float>(bytes)};
}

}  // namespace starling::xs
