#pragma once

#include <span>
#include <vector>

#include "engine/dataflow.hpp"

namespace starling::engine {

/// SPH's share of a step's graph.
class HydroStages {
 public:
  HydroStages(Rank& rank, Dataflow& flow);

  /// The blocks, of those `wanted`, that the gas of `block` may reach or be reached from.
  [[nodiscard]] std::vector<BlockId> find_near(BlockId block, const fmm::Wanted& wanted) const;

  /// Adds the drift and the density for those of the `active` cells, of all ranks, that have active gas.
  std::vector<tasks::TaskId> add_density(std::span<const CellId> active);

  /// Adds the later loops. With gravity, its stages must be in the graph.
  void add_forces();

  /// This rank's cells with active gas.
  [[nodiscard]] std::span<const CellId> active() const { return halo_.own_readers(); }

  /// From each cell to the active ones that can reach it.
  [[nodiscard]] const Halo& reached() const { return reached_; }

 private:
  void plan(std::span<const CellId> active);
  void find_neighbours(Halo::Reader& reader);

  Rank& rank_;
  Dataflow& flow_;
  Halo halo_, reached_;
  std::vector<sph::Scratch> scratch_;
};

}  // namespace starling::engine
