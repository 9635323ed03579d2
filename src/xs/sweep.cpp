// One lookup in each lane. Lookups of nearly the same energy fall in a *window* of as many intervals as there
// are lanes, which is searched and read with permutations of registers, without branches or gathers.
#include "xs/sweep.hpp"

#include <algorithm>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "xs/sweep.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace starling::xs::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using RealTag = hn::CappedTag<double, Tables::padding>;
using OffsetTag = hn::RebindToSigned<RealTag>;
using Reals = hn::Vec<RealTag>;
using Offsets = hn::Vec<OffsetTag>;
using Mask = hn::Mask<RealTag>;

constexpr std::size_t width = hn::MaxLanes(RealTag{});
constexpr std::size_t doubles_in_line = 8;
constexpr double infinity = std::numeric_limits<double>::infinity();

HWY_INLINE Reals load(const double* from) { return hn::LoadU(RealTag{}, from); }
HWY_INLINE Reals spread(double value) { return hn::Set(RealTag{}, value); }
HWY_INLINE Reals pick(const double* window, Offsets offsets) {
  return hn::TableLookupLanes(load(window), hn::IndicesFromVec(RealTag{}, offsets));
}

/// A tile's energies in whole vectors, and bounds on each vector.
struct Energies {
  explicit Energies(std::span<const Query> queries) : vectors((queries.size() + width - 1) / width) {
    for (std::size_t i = 0; i < vectors * width; ++i)
      values[i] = queries[std::min(i, queries.size() - 1)].energy;
    floor[vectors] = infinity;
    for (std::size_t v = vectors; v-- > 0;) {
      floor[v] = std::min(floor[v + 1], hn::GetLane(hn::MinOfLanes(RealTag{}, (*this)[v])));
      ceiling[v] = hn::GetLane(hn::MaxOfLanes(RealTag{}, (*this)[v]));
    }
  }

  HWY_INLINE Reals operator[](std::size_t v) const { return load(&values[v * width]); }

  std::size_t vectors;
  alignas(64) std::array<double, Tile::capacity> values;
  std::array<double, Tile::capacity / width + 1> floor;  ///< Of this vector and all later ones.
  std::array<double, Tile::capacity / width> ceiling;
};

/// Bisects a window of energies in every lane at once.
HWY_INLINE Offsets intervals_in(const double* window, Reals energy) {
  Offsets found = hn::Zero(OffsetTag{});
  for (std::int64_t step = width / 2; step > 0; step /= 2) {
    const Offsets trial = hn::Add(found, hn::Set(OffsetTag{}, step));
    const Reals start = step == width / 2 ? spread(window[step]) : pick(window, trial);
    found = hn::IfThenElse(hn::RebindMask(OffsetTag{}, hn::Le(start, energy)), trial, found);
  }
  return found;
}

HWY_INLINE std::size_t intervals_ended(const double* window, double energy) {
  return hn::CountTrue(RealTag{}, hn::Le(load(window + 1), spread(energy)));
}

/// One nuclide's part in the sums of a tile.
struct Pass {
  const Tables& tables;
  tasks::WorkerId worker;
  Constituent part;
  Grid grid;

  [[nodiscard]] HWY_INLINE std::size_t find(double energy) const {
    const Bracket bracket = tables.index().locate(energy, worker);
    return grid.interval(energy, bracket.low[part.nuclide], bracket.high[part.nuclide]);
  }

  HWY_INLINE void add(const double* window, Offsets interval, Reals energy, Mask lanes, Tile& tile,
                      std::size_t v) const {
    const Reals low = pick(window, interval);
    const Reals high = pick(window + 1, interval);
    const Reals f = hn::Div(hn::Sub(high, energy), hn::Sub(high, low));
    const Reals whole = spread(part.concentration);
    const Reals below = hn::IfThenElseZero(lanes, hn::Mul(whole, f));
    const Reals above = hn::IfThenElseZero(lanes, hn::NegMulAdd(whole, f, whole));
#pragma GCC unroll 5
    for (std::size_t k = 0; k < channels; ++k) {
      const double* sigma = window + (1 + k) * grid.column_stride;
      double* sums = &tile.sums[k][v * width];
      const Reals sum = hn::MulAdd(below, pick(sigma, interval), load(sums));
      hn::Store(hn::MulAdd(above, pick(sigma + 1, interval), sum), RealTag{}, sums);
    }
  }

  /// Takes a vector that the window at `start` does not hold, window by window. Returns a start for the next.
  HWY_NOINLINE std::size_t add_scattered(std::size_t start, const Energies& energies, Tile& tile,
                                         std::size_t v) const {
    const std::size_t last = grid.last_interval;
    const auto end_of = [&](std::size_t at) { return at + width > last ? infinity : grid.data[at + width]; };
    std::size_t at = start = std::min(start, last);
    for (Reals waiting = energies[v];;) {
      const double lowest = hn::GetLane(hn::MinOfLanes(RealTag{}, waiting));
      if (lowest == infinity) return start;
      if (end_of(at) <= lowest) at += width;
      if (end_of(at) <= lowest) at = find(lowest);

      const double* window = grid.data + at;
      const Mask inside = hn::Lt(waiting, spread(end_of(at)));
      const Offsets furthest = hn::Set(OffsetTag{}, static_cast<std::int64_t>(last - at));
      add(window, hn::Min(intervals_in(window, energies[v]), furthest), energies[v], inside, tile, v);
      waiting = hn::IfThenElse(inside, spread(infinity), waiting);
      if (*window <= energies.floor[v + 1]) start = at + intervals_ended(window, energies.floor[v + 1]);
    }
  }
};

HWY_INLINE void prefetch_columns(const double* energy, std::size_t column_stride) {
#pragma GCC unroll 6
  for (std::size_t column = 0; column <= channels; ++column) {
    __builtin_prefetch(energy + column * column_stride, 0, 2);
  }
}

/// The window starts at `start`, which is never past the interval of an energy yet to come. As it moves, as
/// much of the `next` nuclide is fetched, from `next_start` on.
HWY_INLINE void add_nuclide(const Pass& original, std::size_t start, const Grid& next, std::size_t next_start,
                            const Energies& energies, Tile& tile) {
  const Pass pass = original;  // The compiler cannot tell that stores to the tile leave the original alone.
  const std::size_t next_stride = next.column_stride;
  const double* const next_data = next.data;
  const std::size_t lead = next_start + doubles_in_line - start;
  prefetch_columns(next_data + next_start, next_stride);

  const Mask all = hn::FirstN(RealTag{}, width);
  for (std::size_t v = 0, vectors = energies.vectors; v < vectors; ++v) {
    const double* window = pass.grid.data + start;
    prefetch_columns(next_data + (start + lead), next_stride);
    if (HWY_LIKELY(start + width <= pass.grid.last_interval && energies.ceiling[v] < window[width])) {
      start += intervals_ended(window, energies.floor[v + 1]);
      pass.add(window, intervals_in(window, energies[v]), energies[v], all, tile, v);
    } else {
      start = original.add_scattered(start, energies, tile, v);
    }
  }
}

}  // namespace

void sweep_nuclides(const Tables& tables, const Material& material, tasks::WorkerId worker, Tile& tile) {
  const Energies energies(tile.queries);
  for (auto& sums : tile.sums) std::fill_n(sums.begin(), energies.vectors * width, 0);

  const std::span<const Grid> grids = tables.grids(worker);
  const Bracket bracket = tables.index().locate(energies.floor[0], worker);
  const auto nuclide_at = [&](std::size_t i) { return material[std::min(i, material.size() - 1)].nuclide; };
  const auto start_at = [&](std::size_t i) {
    const std::uint32_t n = nuclide_at(i);
    return grids[n].interval(energies.floor[0], bracket.low[n], bracket.high[n]);
  };
  for (std::size_t i = 0, start = material.empty() ? 0 : start_at(0); i < material.size(); ++i) {
    const std::uint32_t after_next = nuclide_at(i + 2);
    __builtin_prefetch(grids[after_next].data + bracket.low[after_next] + 1);
    const std::size_t next_start = start_at(i + 1);
    add_nuclide({tables, worker, material[i], grids[nuclide_at(i)]}, start, grids[nuclide_at(i + 1)],
                next_start, energies, tile);
    start = next_start;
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
