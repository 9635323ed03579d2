#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <mutex>
#include <span>
#include <vector>

#include "domain/domain.hpp"
#include "domain/runtime.hpp"
#include "exchange/halo.hpp"
#include "module/step_context.hpp"
#include "step/step_data.hpp"

namespace starling::engine {

/// Takes a large step's cells from one side of the rank to the other, so that only those near the front have
/// predictions and lists. It changes no result.
///
/// The front passes twice at the seam of a periodic box, and beside a void. In between, a cell there gives up
/// what can be predicted again.
class Wavefront {
 public:
  using Predict = std::function<void(CellId, sph::PredictedGas&)>;

  struct Task {
    CellId reader;
    std::size_t loop;  ///< From 0, the density.
  };

  /// `halo` must list the idle sources too.
  Wavefront(tasks::Scheduler& scheduler, const Domain& domain, const StepContext& now, const Halo& halo,
            CellArray<HydroCell>& cells, Predict predict);

  /// For a cell that other ranks read. It is predicted at once, and stays so.
  void hold(CellId id);

  /// Comes before any task. Returns when each cell's first loop should run, from 1 on.
  std::span<const std::uint32_t> plan(std::size_t loops);

  /// Whether a cell's last loop comes long after its first.
  [[nodiscard]] bool waits_long(CellId reader) const {
    return turns_.back()[reader] > turns_.front()[reader] + long_wait_;
  }

  /// Predicts what the task's sources lack.
  void open(const Task& task);

  /// Frees what no task will read soon.
  void close(const Task& task);

 private:
  /// Of one cell, by the tasks that read it. Those that come long after the first are late.
  struct Use {
    std::mutex mutex;
    std::uint32_t first_turn = std::numeric_limits<std::uint32_t>::max();
    std::uint32_t tasks = 0, early_tasks = 0;  ///< That have yet to end.
    bool is_predicted = false;
    bool is_solved = false;  ///< Its view has results, which cannot be predicted.
    bool stays = false;      ///< Predicted, until the last task ends.
  };

  [[nodiscard]] bool is_late(const Task& task, const Use& use) const {
    return turns_[task.loop][task.reader] > use.first_turn + long_wait_;
  }

  /// On all threads.
  void for_each_reader(const auto& visit) const;

  /// Calls `visit(reader, use)` for each of a reader's sources, under the source's lock.
  void for_each_use(const auto& visit);

  /// By reader: the latest of the `turns` of its active sources.
  [[nodiscard]] std::vector<std::uint32_t> after_sources(std::span<const std::uint32_t> turns) const;

  tasks::Scheduler& scheduler_;
  const Domain& domain_;
  const StepContext& now_;
  const Halo& halo_;
  CellArray<HydroCell>& cells_;
  Predict predict_;
  std::uint32_t long_wait_;
  std::vector<std::vector<std::uint32_t>> turns_;  ///< By loop and reader: the turn after which it can run.
  std::vector<Use> uses_;
};

}  // namespace starling::engine
