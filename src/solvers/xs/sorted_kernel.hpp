#pragma once

#include <vector>

#include "solvers/xs/kernel.hpp"
#include "solvers/xs/tables.hpp"

namespace starling::xs {

/// Visits every nuclide of every lookup, but reads the tables only once for a batch.
///
/// One task for each *chunk* of the queries sorts it into *bands* of energy. One for each band then collects
/// it from all chunks, sorts it by material and energy within the cache, and sweeps its tiles.
class SortedKernel : public Kernel {
 public:
  /// The tables have the swept layout.
  SortedKernel(tasks::Scheduler& scheduler, const Tables& tables, std::span<const Material> materials);

  void look_up(std::size_t count, const Source& source, const Sink& sink) override;

 private:
  struct alignas(64) Scratch {
    std::vector<Query> queries, spare;
    std::vector<std::uint32_t> keys, starts;
    Tile tile;
  };

  void sort_chunk(std::size_t chunk, const Source& source, Scratch& scratch);
  void answer_band(std::uint32_t band, const Sink& sink, tasks::WorkerId worker);

  tasks::Scheduler& scheduler_;
  const Tables& tables_;
  std::span<const Material> materials_;
  std::vector<Scratch> scratch_;  ///< By worker.

  // The batch under way.
  std::size_t count_ = 0, chunks_ = 0;
  std::uint32_t bands_ = 0;
  numa::Array<Query> banded_;
  std::vector<std::uint32_t> band_starts_;  ///< By chunk, where in it each band starts and the last ends.
};

}  // namespace starling::xs
