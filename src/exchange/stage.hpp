#pragma once

#include <span>
#include <vector>

#include "exchange/data_id.hpp"
#include "exchange/halo.hpp"

namespace starling::engine {

/// One kind of task, which runs once for each of some cells, and the data that it touches.
struct Stage {
  struct Read {
    DataId data;
    const Halo* halo = nullptr;  ///< Without one, a task reads its own cell only.

    [[nodiscard]] bool is_of_sources() const { return halo != nullptr; }
  };

  const char* kind;
  float cost;               ///< Nanoseconds for each of a cell's updates.
  bool visits_all = false;  ///< Then the cost is for each of its particles.
  bool urgent = false;
  std::vector<Read> reads{};
  std::vector<DataId> writes{};
  bool joins_top_leaves = false;            ///< Then readers may wait for all that it writes in a top leaf.
  std::span<const std::uint32_t> turns{};   ///< By cell, if its tasks take turns.
  float (*cost_in)(const Cell&) = nullptr;  ///< Replaces `cost` in a cell where it is higher.
};

}  // namespace starling::engine
