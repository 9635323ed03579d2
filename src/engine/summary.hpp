#pragma once

#include <cstdint>
#include <limits>

#include "engine/cell.hpp"
#include "space/box.hpp"
#include "time/timeline.hpp"

namespace starling::engine {

/// What every rank knows of a cell, or of all cells below a node. It holds until one of them changes.
struct Summary {
  space::MovingBox box;
  double mass = 0;
  std::uint64_t count = 0, gas_count = 0;
  std::uint64_t count_in_lowest = 0;
  float support = 0;  ///< No kernel may be larger.
  float least_gravity = std::numeric_limits<float>::infinity();
  Bin lowest = time::no_bin, lowest_gas = time::no_bin, highest = 0;

  /// A lower bound on the particles that are active with the bins up to `active`, exact at both extremes.
  [[nodiscard]] std::uint64_t expected_updates(Bin active) const {
    return highest <= active ? count : (lowest <= active ? count_in_lowest : 0);
  }
};

struct Rank;

/// `clock` is the rank's present moment, before or after the step as the cell's particles are.
Summary summarise(const Rank& rank, const Cell& cell, const time::Clock& clock);

Summary merge(const Summary& a, const Summary& b);

/// An owner's news of a cell.
struct Report {
  Summary summary;
  CellId cell = 0;
  std::uint32_t gas_updates = 0, updates = 0;
  std::optional<double> fault{};  ///< Its speed. The owner has the message.
  bool ruined = false;            ///< By a fault that is not curable.
};

}  // namespace starling::engine
