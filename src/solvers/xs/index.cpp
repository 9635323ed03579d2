#include "solvers/xs/index.hpp"

#include <limits>
#include <ranges>

namespace starling::xs {
namespace {

constexpr std::size_t entries_per_task = 1 << 20;

numa::Array<double> all_energies(const numa::Memory& memory, std::span<const Grid> grids,
                                 numa::Placement placement) {
  std::size_t points = 0;
  for (const Grid& grid : grids) points += grid.last_interval + 2;
  numa::Array<double> energies(memory, points, placement);
  double* next = energies.span().data();
  for (const Grid& grid : grids) {
    for (std::size_t point = 0; point < grid.last_interval + 2; ++point) *next++ = grid.energy(point);
  }
  std::ranges::sort(energies.span());
  return energies;
}

}  // namespace

Index::Index(tasks::Scheduler& scheduler, std::span<const Grid> grids, const Search& search)
    : search_(search), nuclides_(grids.size()) {
  numa::Placement placement = scheduler.memory().usual();
  if (search.unionized) {
    // It is far larger than the tables, and a lookup reads only one row.
    if (placement.policy == numa::Policy::replicate) placement.policy = numa::Policy::interleave;
    energies_ = all_energies(scheduler.memory(), grids, placement);
  }
  const std::size_t rows = search.unionized ? energies_.size() : std::size_t{search.bins} + 1;
  rows_ = {scheduler.memory(), rows * nuclides_, placement};

  const std::size_t parts = std::min(rows, rows_.size() / entries_per_task + 1);
  scheduler.for_each(loading_task(scheduler, rows_.span().size_bytes() / parts), parts,
                     [&](std::size_t part, tasks::WorkerId) {
                       fill_rows(grids, rows * part / parts, rows * (part + 1) / parts);
                     });
  rows_.publish();
}

/// A row holds the last interval that has opened by its key: an energy, or the number of a bin. Rounding
/// cannot mislead a lookup, since points are binned by the same function as lookups are.
void Index::fill_rows(std::span<const Grid> grids, std::size_t first, std::size_t last) {
  const auto key_of = [&](std::size_t row) {
    return search_.unionized ? energies_.span()[row] : static_cast<double>(row);
  };
  const auto closes_at = [&](const Grid& grid, std::uint32_t interval) {
    if (interval == grid.last_interval) return std::numeric_limits<double>::infinity();
    const double energy = grid.energy(interval + 1);
    return search_.unionized ? energy : search_.scale.bin(energy, search_.bins) + 1.0;
  };

  std::vector<std::uint32_t> intervals(nuclides_);
  std::vector<double> closing(nuclides_);
  for (std::size_t n = 0; n < nuclides_; ++n) {
    intervals[n] = *std::ranges::partition_point(
        std::views::iota(0U, grids[n].last_interval + 1),
        [&](std::uint32_t interval) { return closes_at(grids[n], interval) <= key_of(first); });
    closing[n] = closes_at(grids[n], intervals[n]);
  }
  for (std::size_t row = first; row < last; ++row) {
    const double key = key_of(row);
    for (std::size_t n = 0; n < nuclides_; ++n) {
      while (closing[n] <= key) closing[n] = closes_at(grids[n], ++intervals[n]);
    }
    std::ranges::copy(intervals, &rows_.span()[row * nuclides_]);
  }
}

}  // namespace starling::xs
