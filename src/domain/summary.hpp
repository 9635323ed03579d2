#pragma once

#include <cstdint>
#include <limits>

#include "domain/cell.hpp"
#include "space/box.hpp"
#include "time/timeline.hpp"

namespace starling::engine {

/// What other ranks know of a cell, or of all cells below a node. It holds until one of them changes.
struct Summary {
  space::MovingBox box;
  space::Box kernels{};  ///< Covers the predicted kernels at the epoch, and moves as `box` does.
  double mass = 0, star_formation_rate = 0;
  std::uint64_t count = 0, gas_count = 0;
  float support = 0;  ///< No kernel may be larger.
  Bin lowest = time::no_bin, lowest_gas = time::no_bin, lowest_stellar = time::no_bin, highest = 0;
  bool unsettled = false;  ///< Before step 0: some smoothing length has yet to be found.

  /// The next step in which any of its particles is active, and those particles.
  struct Due {
    time::Tick tick = std::numeric_limits<time::Tick>::max();
    std::uint64_t updates = 0;
    space::Box box{};  ///< Where they will be.
    double loss = 0;   ///< The time that stale cells will cost, in updates.
    float least_gravity = std::numeric_limits<float>::infinity();
    float support = 0;  ///< None of their kernels may grow larger.
  };
  Due due{};
};

struct Domain;
struct Runtime;
struct StepContext;

/// `clock` is the rank's present moment, before or after the step as the cell's particles are. It also sets
/// the cell's `in_bin`.
Summary summarise(const StepContext& now, Cell& cell, const time::Clock& clock);

Summary merge(const Summary& a, const Summary& b);

/// What a step has done to a cell.
struct Report {
  Summary summary;
  CellId cell = 0;
  std::uint32_t gas_updates = 0, updates = 0;
  GalaxyCounts<double> galaxies{};
};

/// Of all particles. Collective.
std::array<std::uint64_t, time::no_bin> count_by_bin(const Runtime& runtime, const Domain& domain);

}  // namespace starling::engine
