// One lookup in each lane. Lookups of nearly the same energy fall in a *window* of a few intervals. Each
// point of the window gets a weight in each lane, which is zero unless it bounds that lane's interval. So
// there is no search, gather or permutation: only broadcasts and multiply-adds.
#include "solvers/xs/sweep.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solvers/xs/sweep.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace starling::xs::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using RealTag = hn::CappedTag<double, 8>;
using Reals = hn::Vec<RealTag>;
using Mask = hn::Mask<RealTag>;

constexpr std::size_t width = hn::MaxLanes(RealTag{});

/// The intervals of a window, where each of them holds more than so many lookups.
constexpr std::size_t narrow_window = 3, dense_lookups = 4;
constexpr double infinity = std::numeric_limits<double>::infinity();

HWY_INLINE Reals load(const double* from) { return hn::LoadU(RealTag{}, from); }
HWY_INLINE Reals spread(double value) { return hn::Set(RealTag{}, value); }
HWY_INLINE double lowest(Reals values) { return hn::GetLane(hn::MinOfLanes(RealTag{}, values)); }

/// A tile's energies in whole vectors, and bounds on each vector.
struct Energies {
  explicit Energies(std::span<const Query> queries) : vectors((queries.size() + width - 1) / width) {
    for (std::size_t i = 0; i < vectors * width; ++i)
      values[i] = queries[std::min(i, queries.size() - 1)].energy;
    floor[vectors] = infinity;
    for (std::size_t v = vectors; v-- > 0;) {
      floor[v] = std::min(floor[v + 1], lowest((*this)[v]));
      ceiling[v] = hn::GetLane(hn::MaxOfLanes(RealTag{}, (*this)[v]));
    }
  }

  HWY_INLINE Reals operator[](std::size_t v) const { return load(&values[v * width]); }

  std::size_t vectors;
  alignas(64) std::array<double, Tile::capacity> values;
  std::array<double, Tile::capacity / width + 1> floor;  ///< Of this vector and all later ones.
  std::array<double, Tile::capacity / width> ceiling;
};

using Window = const SweptPoint*;

HWY_INLINE Window start_of(const Grid& grid) { return reinterpret_cast<Window>(grid.data); }

/// Whether a < b, if one of them is positive. Windows are moved by the integer unit, which can then run ahead
/// of the arithmetic and have its mispredictions behind it in time.
HWY_INLINE bool is_below(const double& a, const double& b) {
  return std::bit_cast<std::int64_t>(a) < std::bit_cast<std::int64_t>(b);
}

/// How many intervals of a window end at or below a positive energy.
template <std::size_t intervals>
HWY_INLINE std::size_t ended(Window window, const double& energy) {
  std::size_t count = intervals;
  for (std::size_t j = 1; j <= intervals; ++j)
    count -= static_cast<std::size_t>(is_below(energy, window[j].energy));
  return count;
}

/// What each point of a window counts for in each lane.
template <std::size_t intervals>
struct Weights {
  /// A lane outside the window needs a concentration of 0.
  HWY_INLINE Weights(Window points, Reals energy, Reals concentration) : window(points) {
    Reals given = spread(0);  // To the points so far.
#pragma GCC unroll 8
    for (std::size_t j = 0; j < intervals; ++j) {
      const Reals f = hn::Mul(hn::Sub(spread(window[j + 1].energy), energy), spread(window[j].inverse_width));
      const Reals share = hn::Mul(concentration, hn::Max(hn::Min(f, spread(1)), spread(0)));
      of[j] = j == 0 ? share : hn::Sub(share, given);
      given = share;
    }
    of[intervals] = hn::Sub(concentration, given);
  }

  HWY_INLINE void add_to(Tile& tile, std::size_t v) const {
    std::array<Reals, channels> sums;
#pragma GCC unroll 8
    for (std::size_t j = 0; j <= intervals; ++j) {
#pragma GCC unroll 8
      for (std::size_t k = 0; k < channels; ++k) {
        sums[k] =
            hn::MulAdd(of[j], spread(window[j].sigma[k]), j == 0 ? load(&tile.sums[k][v * width]) : sums[k]);
      }
    }
#pragma GCC unroll 8
    for (std::size_t k = 0; k < channels; ++k) hn::Store(sums[k], RealTag{}, &tile.sums[k][v * width]);
  }

  Window window;
  std::array<Reals, intervals + 1> of;
};

/// One nuclide's part in the sums of a tile.
template <std::size_t intervals>
struct Pass {
  const Tables& tables;
  tasks::WorkerId worker;
  Constituent part;
  const Grid& grid;
  const Energies& energies;
  Tile& tile;

  /// The window never starts past the interval of an energy yet to come. As it moves, as much of the next
  /// nuclide is fetched, from `ahead` on.
  HWY_INLINE void run(Window window, Window ahead) const {
    const Reals concentration = spread(part.concentration);
    const Energies& all = energies;  // The compiler cannot tell that stores to the tile leave `this` alone.
    Tile& out = tile;
    const std::size_t vectors = all.vectors;
    const char* next_line = reinterpret_cast<const char*>(ahead);
    std::size_t v = 0;
    for (; v < vectors && (all.floor[v] < grid.energy(0) || all.floor[v] <= 0); ++v)
      window = add_scattered(window, v);
    for (; v < vectors; ++v) {
      for (std::size_t line = 0; line < intervals / 2; ++line) __builtin_prefetch(next_line += 64, 0, 2);
      const Window upper = window + intervals;
      if (HWY_LIKELY(is_below(all.ceiling[v], upper->energy))) {
        const std::size_t passed = ended<intervals>(window, all.floor[v + 1]);
        Weights<intervals>(window, all[v], concentration).add_to(out, v);
        window += passed;
      } else if (is_below(all.ceiling[v], upper[intervals].energy)) {
        const std::size_t passed =
            ended<intervals>(window, all.floor[v + 1]) + ended<intervals>(upper, all.floor[v + 1]);
        const Mask below = hn::Lt(all[v], spread(upper->energy));
        Weights<intervals>(window, all[v], hn::IfThenElseZero(below, concentration)).add_to(out, v);
        Weights<intervals>(upper, all[v], hn::IfThenZeroElse(below, concentration)).add_to(out, v);
        window += passed;
      } else {
        window = add_scattered(window, v);
      }
    }
  }

  [[nodiscard]] Window find(double energy) const {
    const Bracket bracket = tables.index().locate(energy, worker);
    return start_of(grid) + grid.interval(energy, bracket.low[part.nuclide], bracket.high[part.nuclide]);
  }

  /// Takes any vector, window by window. Returns one for the next vector.
  HWY_NOINLINE Window add_scattered(Window window, std::size_t v) const {
    const bool overhangs = energies.floor[v] < grid.energy(0) || energies.ceiling[v] >= last_energy();
    Reals waiting = overhangs ? extrapolate(v) : energies[v];
    Window at = window = std::min(window, start_of(grid) + grid.last_interval);
    double least = lowest(waiting);
    while (least < infinity) {
      if (at[intervals].energy <= least) at += intervals;
      if (at[intervals].energy <= least) at = find(least);
      const Mask inside = hn::Lt(waiting, spread(at[intervals].energy));
      Weights<intervals>(at, energies[v], hn::IfThenElseZero(inside, spread(part.concentration)))
          .add_to(tile, v);
      waiting = hn::IfThenElse(inside, spread(infinity), waiting);
      if (at->energy <= energies.floor[v + 1]) window = at;
      least = lowest(waiting);
    }
    return window;
  }

  [[nodiscard]] double last_energy() const { return grid.energy(grid.last_interval + 1); }

  /// Answers the lanes beyond the grid's ends, and returns the energies with infinity in those.
  [[nodiscard]] HWY_NOINLINE Reals extrapolate(std::size_t v) const {
    std::array<double, width> rest;
    for (std::size_t lane = 0; lane < width; ++lane) {
      const double energy = rest[lane] = energies.values[v * width + lane];
      if (energy >= grid.energy(0) && energy < last_energy()) continue;
      Sigmas sums{};
      grid.add_to(sums, energy, energy < grid.energy(0) ? 0 : grid.last_interval, part.concentration);
      for (std::size_t k = 0; k < channels; ++k) tile.sums[k][v * width + lane] += sums[k];
      rest[lane] = infinity;
    }
    return load(rest.data());
  }
};

}  // namespace

void sweep_nuclides(const Tables& tables, const Material& material, tasks::WorkerId worker, Tile& tile) {
  const Energies energies(tile.queries);
  for (auto& sums : tile.sums) std::fill_n(sums.begin(), energies.vectors * width, 0);
  if (material.empty()) return;

  const std::span<const Grid> grids = tables.grids(worker);
  const Bracket bracket = tables.index().locate(energies.floor[0], worker);
  const Bracket top = tables.index().locate(energies.floor[energies.vectors - 1], worker);
  const auto nuclide_at = [&](std::size_t i) { return material[std::min(i, material.size() - 1)].nuclide; };
  const auto first_window = [&](std::size_t i) {
    const std::uint32_t n = nuclide_at(i);
    return start_of(grids[n]) + grids[n].interval(energies.floor[0], bracket.low[n], bracket.high[n]);
  };
  Window window = first_window(0);
  for (std::size_t i = 0; i < material.size(); ++i) {
    const std::uint32_t after_next = nuclide_at(i + 2);
    for (const int j : {1, 2}) __builtin_prefetch(start_of(grids[after_next]) + bracket.low[after_next] + j);
    const Window next = first_window(i + 1);
    const std::uint32_t n = nuclide_at(i);
    if (top.low[n] - bracket.low[n] < tile.queries.size() / dense_lookups) {
      Pass<narrow_window>{tables, worker, material[i], grids[n], energies, tile}.run(window, next);
    } else {
      Pass<Tables::widest_window>{tables, worker, material[i], grids[n], energies, tile}.run(window, next);
    }
    window = next;
  }
}

}  // namespace starling::xs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::xs {

HWY_EXPORT(sweep_nuclides);

void sweep(const Tables& tables, const Material& material, tasks::WorkerId worker, Tile& tile) {
  HWY_DYNAMIC_DISPATCH(sweep_nuclides)(tables, material, worker, tile);
}

}  // namespace starling::xs
#endif
