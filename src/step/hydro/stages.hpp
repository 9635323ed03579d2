#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "exchange/dataflow.hpp"
#include "exchange/inbox.hpp"
#include "step/hydro/wavefront.hpp"
#include "step/kick.hpp"

namespace starling::engine {

/// SPH's share of a step's graph.
class HydroStages {
 public:
  HydroStages(const Runtime& runtime, const Domain& domain, const StepContext& now, Dataflow& flow,
              CellArray<HydroCell>& cells, Integrator& integrator);

  /// The top leaves, of those `wanted`, that the gas of `top_leaf` may reach or be reached from.
  [[nodiscard]] std::vector<TopLeafId> find_near(TopLeafId top_leaf, const fmm::Wanted& wanted) const;

  /// Finds the neighbours of those `active` cells that have active gas, for the caller to request.
  Halo& plan(std::span<const CellId> active, const Peers& peers, bool is_repeat);

  /// Then, ahead of the step's graph, predicts the cells that are read, or in a wavefront only those that
  /// other ranks read.
  void drift();

  [[nodiscard]] bool has_wavefront() const { return has_wavefront_; }

  /// Ahead of step 0: the density loop alone, whose results go to the particles. It smooths no other values.
  void begin_settling() { settling_.emplace(*now_.physics.hydro).smoothing.reset(); }
  void add_settling();

  /// Frees the workers' memory, which the first guesses of h may have blown up.
  void end_settling() {
    settling_.reset();
    scratch_ = std::vector<sph::Scratch>(scratch_.size());
  }

  std::vector<tasks::TaskId> add_density();

  /// Adds any gradient loop, and the force loop, which ends with the kick. With gravity, its stages must be
  /// in the graph.
  void add_forces();

  /// This rank's cells with active gas.
  [[nodiscard]] std::span<const CellId> active() const { return halo_.readers(); }

  /// Whether a kernel has outgrown the plan on this rank.
  [[nodiscard]] bool has_overflowed() const;

  /// The limiter's wake-ups, which the force loop posts.
  [[nodiscard]] Inbox<sph::WakeUp>& wake_ups() { return wake_ups_; }
  [[nodiscard]] const Halo& halo() const { return halo_; }

 private:
  [[nodiscard]] bool is_active(CellId id) const { return domain_.tree[id].lowest_gas <= now_.before.active; }

  [[nodiscard]] const HydroSettings& settings() const { return settling_ ? *settling_ : *now_.physics.hydro; }
  [[nodiscard]] bool has_gradient_loop() const { return now_.physics.hydro->scheme->has_gradient_loop; }

  void add_gradients();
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

  const Runtime& runtime_;
  const Domain& domain_;
  const StepContext& now_;
  Dataflow& flow_;
  CellArray<HydroCell>& cells_;
  Integrator& integrator_;
  Halo halo_;
  Inbox<sph::WakeUp> wake_ups_;
  DataId gradients_;
  bool is_repeat_ = false;             ///< Of a step in which some kernel outgrew the plan.
  std::vector<std::uint8_t> is_read_;  ///< By cell and by top leaf of this rank, during the plan.
  bool has_wavefront_ = false;
  std::optional<Wavefront> wavefront_;  ///< Once the plan is made.
  std::optional<HydroSettings> settling_;
  std::vector<sph::Scratch> scratch_;
};

}  // namespace starling::engine
