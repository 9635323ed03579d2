#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "engine/dataflow.hpp"
#include "engine/sweep.hpp"

namespace starling::engine {

/// For each of this rank's cells that has wake-up calls, the cells that hold them, in tree order.
using Callers = std::map<CellId, std::vector<CellId>>;

/// SPH's share of a step's graph.
class HydroStages {
 public:
  HydroStages(Rank& rank, Dataflow& flow);

  /// The blocks, of those `wanted`, that the gas of `block` may reach or be reached from.
  [[nodiscard]] std::vector<BlockId> find_near(BlockId block, const fmm::Wanted& wanted) const;

  /// Ahead of the step's graph: finds the neighbours of those `active` cells, of all ranks, that have active
  /// gas, and predicts them, or in a sweep only those that other ranks read.
  void drift(std::span<const CellId> active);

  [[nodiscard]] bool is_sweeping() const { return is_sweeping_; }

  /// Ahead of step 0: the density loop alone, whose results go to the particles.
  void add_settling();

  std::vector<tasks::TaskId> add_density();

  /// Adds the force loop, which ends with the kick. With gravity, its stages must be in the graph.
  void add_forces();

  /// This rank's cells with active gas.
  [[nodiscard]] std::span<const CellId> active() const { return halo_.own_readers(); }

  /// Frees the workers' memory, which the first guesses of h may have blown up.
  void forget_scratch() { scratch_ = std::vector<sph::Scratch>(scratch_.size()); }

  /// Once the graph has run.
  [[nodiscard]] Callers callers() const;
  void forget_calls();

 private:
  [[nodiscard]] bool is_active(CellId id) const {
    return rank_.atlas[id].lowest_gas <= rank_.now.before.active;
  }

  /// The cells, of any rank, that hold wake-up calls.
  [[nodiscard]] std::vector<CellId> holders() const;

  /// Returns the cells of this rank that are read.
  std::vector<CellId> plan(std::span<const CellId> active);
  void find_neighbours(CellId id, std::span<std::uint8_t> is_read);
  void predict(CellId id, sph::View& view) const;
  void with_sources(Sweep::Task task, const std::function<void()>& loop);
  void sum_forces(CellId id, sph::Scratch& scratch);

  /// As the first of so many `loops`. `then(cell)` ends each task.
  std::vector<tasks::TaskId> add_density_and(std::size_t loops, std::function<void(CellId)> then);

  Rank& rank_;
  Dataflow& flow_;
  Halo halo_;
  bool is_sweeping_ = false;
  std::optional<Sweep> sweep_;  ///< Once the plan is made.
  std::vector<sph::Scratch> scratch_;
};

}  // namespace starling::engine
