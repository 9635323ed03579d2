#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "engine/halo.hpp"
#include "engine/rank.hpp"

namespace starling::engine {

/// Takes a large step's cells from one side of the rank to the other, so that only those near the front have
/// predictions and lists. It changes no result.
class Sweep {
 public:
  /// `halo` must list the idle sources too.
  Sweep(const Rank& rank, const Halo& halo, std::function<void(CellId)> predict);

  /// By cell: when its tasks should run, from 1 on.
  [[nodiscard]] std::span<const std::uint32_t> turns() const { return turns_; }

  /// Whether a cell's forces come long after its density: at the seam of a periodic box, or beside a void.
  [[nodiscard]] bool waits_long(CellId reader) const;

  /// Predicts those sources of a reader that no task has asked for yet.
  void open(CellId reader);

  /// Frees the predictions of which this was the last reader.
  void close(CellId reader);

  /// For a cell that other ranks read. It is predicted at once, and stays so.
  void hold(CellId id);

 private:
  struct Use {
    std::once_flag predicted;
    std::atomic<std::uint32_t> readers = 0;
  };

  void predict_once(CellId id) { std::call_once(uses_[id].predicted, predict_, id); }

  /// By reader: the latest of the `turns` of its active sources.
  [[nodiscard]] std::vector<std::uint32_t> after_sources(std::span<const std::uint32_t> turns) const;

  const Rank& rank_;
  const Halo& halo_;
  std::function<void(CellId)> predict_;
  std::vector<std::uint32_t> turns_;
  std::vector<std::uint32_t> forces_;  ///< The turn after which a cell's last loop can run.
  std::vector<Use> uses_;
};

}  // namespace starling::engine
