#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "exchange/dataflow.hpp"
#include "exchange/inbox.hpp"
#include "step/hydro/wavefront.hpp"

namespace starling::engine {

/// SPH's share of a step's graph.
class HydroStages {
 public:
  HydroStages(Rank& rank, Dataflow& flow);

  /// The top leaves, of those `wanted`, that the gas of `top_leaf` may reach or be reached from.
  [[nodiscard]] std::vector<TopLeafId> find_near(TopLeafId top_leaf, const fmm::Wanted& wanted) const;

  /// Finds the neighbours of those `active` cells that have active gas, for the caller to request.
  Halo& plan(std::span<const CellId> active, const Peers& peers);

  /// Then, ahead of the step's graph, predicts the cells that are read, or in a wavefront only those that
  /// other ranks read.
  void drift();

  [[nodiscard]] bool has_wavefront() const { return has_wavefront_; }

  /// Ahead of step 0: the density loop alone, whose results go to the particles.
  void add_settling();

  std::vector<tasks::TaskId> add_density();

  /// Adds the force loop, which ends with the kick. With gravity, its stages must be in the graph.
  void add_forces();

  /// This rank's cells with active gas.
  [[nodiscard]] std::span<const CellId> active() const { return halo_.readers(); }

  /// Frees the workers' memory, which the first guesses of h may have blown up.
  void forget_scratch() { scratch_ = std::vector<sph::Scratch>(scratch_.size()); }

  /// Once the graph has run.
  [[nodiscard]] Calls calls() const { return rank_.physics.hydro->limiter ? Calls(rank_, halo_) : Calls(); }

 private:
  [[nodiscard]] bool is_active(CellId id) const {
    return rank_.tree[id].lowest_gas <= rank_.now.before.active;
  }

  void mark_read(CellId id);

  /// Returns the marked cells, and clears the marks.
  std::vector<CellId> take_read();
  void find_neighbours(CellId id);
  void note_source(CellId source, Halo::Reader& reader) const;
  void predict(CellId id, sph::PredictedGas& predicted) const;
  void with_sources(Wavefront::Task task, const std::function<void()>& loop);
  void sum_forces(CellId id, sph::Scratch& scratch);

  /// As the first of so many `loops`. `then(cell)` ends each task.
  std::vector<tasks::TaskId> add_density_and(std::size_t loops, std::function<void(CellId)> then);

  Rank& rank_;
  Dataflow& flow_;
  Halo halo_;
  std::vector<std::uint8_t> is_read_;  ///< By cell and by top leaf of this rank, during the plan.
  bool has_wavefront_ = false;
  std::optional<Wavefront> wavefront_;  ///< Once the plan is made.
  std::vector<sph::Scratch> scratch_;
};

}  // namespace starling::engine
