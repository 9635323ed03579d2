#pragma once

#include <cstdint>
#include <limits>

#include "engine/cell.hpp"
#include "space/box.hpp"
#include "time/timeline.hpp"

namespace starling::engine {

/// What other ranks know of a cell, or of all cells below a node. It holds until one of them changes.
struct Summary {
  space::MovingBox box;
  double mass = 0;
  std::uint64_t count = 0, gas_count = 0;
  std::uint64_t count_in_lowest = 0;
  float support = 0;  ///< No kernel may be larger.
  float least_gravity = std::numeric_limits<float>::infinity();
  Bin lowest = time::no_bin, lowest_gas = time::no_bin, highest = 0;
  bool unsettled = false;  ///< Before step 0: some smoothing length has yet to be found.

  /// The next step in which any of its particles is active.
  struct Due {
    time::Tick tick = std::numeric_limits<time::Tick>::max();
    std::uint64_t updates = 0;  ///< A lower bound.
    double loss = 0;            ///< The time that the spreading of cells will cost, in updates.
  };
  Due due{};

  /// A lower bound on the particles that are active with the bins up to `active`, exact at both extremes.
  [[nodiscard]] std::uint64_t expected_updates(Bin active) const {
    return highest <= active ? count : (lowest <= active ? count_in_lowest : 0);
  }
};

struct Rank;

/// `clock` is the rank's present moment, before or after the step as the cell's particles are.
Summary summarise(const Rank& rank, const Cell& cell, const time::Clock& clock);

Summary merge(const Summary& a, const Summary& b);

/// What a step has done to a cell.
struct Report {
  Summary summary;
  CellId cell = 0;
  std::uint32_t gas_updates = 0, updates = 0;
};

}  // namespace starling::engine
