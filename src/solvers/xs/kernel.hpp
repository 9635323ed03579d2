#pragma once

#include <functional>
#include <span>

#include "solvers/xs/grid.hpp"
#include "tasks/graph.hpp"

namespace starling::xs {

struct Query {
  double energy;      ///< Finite.
  std::uint64_t tag;  ///< The caller's: it comes back with the answer.
  std::uint32_t material;
};

/// Some queries and their macroscopic cross sections. It fits in a first-level cache.
struct Tile {
  static constexpr std::size_t capacity = 512;

  std::span<const Query> queries;
  std::size_t first = 0;  ///< The tiles of a batch cover the range from 0 to its size once.

  /// Each row is a cache line too long, so that rows do not compete for the same sets of the cache.
  alignas(64) std::array<std::array<double, capacity + 8>, channels> sums;

  [[nodiscard]] Sigmas operator[](std::size_t i) const {
    return {sums[0][i], sums[1][i], sums[2][i], sums[3][i], sums[4][i]};
  }
};

/// A way to answer batches of queries on a scheduler's workers.
class Kernel {
 public:
  /// Larger batches would take more memory and hardly less time.
  static constexpr std::size_t largest_batch = 1 << 21;

  /// Writes the queries from number `first` on.
  using Source = std::function<void(std::size_t first, std::span<Query> queries)>;
  using Sink = std::function<void(const Tile& tile, tasks::WorkerId worker)>;

  virtual ~Kernel() = default;

  /// Tasks call both functions. Answers come in any order, but a tile's range has been asked of the source
  /// before the tile reaches the sink.
  virtual void look_up(std::size_t count, const Source& source, const Sink& sink) = 0;
};

}  // namespace starling::xs
