#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "exchange/stage.hpp"
#include "io/output.hpp"

namespace starling::engine {

/// Is told what each step does. This one ignores it all.
class Observer {
 public:
  virtual ~Observer() = default;

  /// For a run of so many particles: the threads that its graphs are to be shaped for, if not its own.
  [[nodiscard]] virtual std::optional<std::uint64_t> modelled_threads(std::uint64_t /*particles*/) const {
    return {};
  }

  /// Once, before the first step.
  virtual void begin_run(const Runtime& /*runtime*/, const Domain& /*domain*/, const StepContext& /*now*/) {}

  virtual void begin_step() {}
  virtual void end_step(const io::StepRecord& /*record*/) {}

  /// A rebuild or a repartition; new multipoles for all cells; the collective that follows a graph.
  virtual void note_new_cells() {}
  virtual void note_all_multipoles() {}
  virtual void note_publication() {}

  struct CellTasks {
    std::uint32_t parts;  ///< They come before the cell's own task.
    float estimate;       ///< Of each, in nanoseconds.
  };
  virtual void add_stage(const Stage& /*stage*/, std::span<const CellId> /*cells*/,
                         const std::function<CellTasks(CellId)>& /*tasks_of*/) {}

  /// Of the last stage.
  virtual void note_reply(DataId /*data*/) {}
  virtual void note_vote() {}

  /// From any thread. Stages count from the start of their graph, and a cell goes by its place in the stage.
  virtual void note_time(std::size_t /*stage*/, std::size_t /*cell*/, std::uint32_t /*part*/,
                         float /*seconds*/) {}

  /// `bytes_of` gives the size of a cell's data in a message.
  virtual void end_graph(const std::function<std::size_t(DataId, CellId)>& /*bytes_of*/) {}
};

}  // namespace starling::engine
