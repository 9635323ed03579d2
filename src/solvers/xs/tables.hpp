#pragma once

#include <functional>
#include <span>
#include <vector>

#include "solvers/xs/index.hpp"

namespace starling::xs {

struct Constituent {
  std::uint32_t nuclide;
  double concentration;
};
using Material = std::vector<Constituent>;

enum class Layout : std::uint8_t {
  plain,  ///< Points, as in XSBench.
  swept,  ///< SweptPoints, of which the last is repeated for some windows more.
};

/// The nuclides' points and an index into them, placed as the scheduler's memory policy says.
class Tables {
 public:
  /// The most intervals that a sweep looks at together.
  static constexpr std::size_t widest_window = 5;

  /// Writes the points of a nuclide, in order. It is called from tasks.
  using Fill = std::function<void(std::size_t nuclide, std::span<Point> points)>;

  Tables(tasks::Scheduler& scheduler, std::span<const std::size_t> lengths, const Fill& fill, Layout layout,
         const Search& search);

  /// By nuclide, in the copy nearest to the worker.
  [[nodiscard]] std::span<const Grid> grids(tasks::WorkerId worker) const { return grids_[worker]; }
  [[nodiscard]] const Index& index() const { return index_; }
  [[nodiscard]] const numa::Copies& copies() const { return values_.copies(); }

 private:
  std::span<const Grid> load(tasks::Scheduler& scheduler, std::span<const std::size_t> lengths,
                             const Fill& fill, Layout layout);

  numa::Array<double> values_;
  std::vector<std::vector<Grid>> grids_;  ///< By worker.
  Index index_;
};

}  // namespace starling::xs
