// The loops take a batch's targets a vector at a time, one in each lane, so that no sum has to cross lanes.
#if defined(STARLING_SPH_GROUP) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SPH_GROUP
#undef STARLING_SPH_GROUP
#else
#define STARLING_SPH_GROUP
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "physics/hydro/loops/batches.hpp"
#include "simd/memory-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

struct Group {
  std::span<Update> updates;               ///< At least one, and at most a vector.
  std::span<const std::uint32_t> offsets;  ///< The rows of their lists, as bytes into the records.

  /// value(index in the prediction) for each target. Spare lanes repeat the last.
  template <class Value>
  [[nodiscard]] HWY_INLINE Floats each(const Value& value) const {
    return fill_lanes(updates.size(), [&](std::size_t lane) { return value(updates[lane].index); });
  }

  template <class Record>
  [[nodiscard]] HWY_INLINE Quads own(const simd::Buffer<Record>& records) const {
    static_assert(sizeof(Record) == sizeof(simd::Quad));
    std::array<std::uint32_t, width> index;
    for (std::size_t lane = 0; lane < width; ++lane)
      index[lane] = updates[std::min(lane, updates.size() - 1)].index;
    return gather(reinterpret_cast<const simd::Quad*>(records.data()), index.data());
  }

  template <class Record>
  HWY_INLINE void set(simd::Buffer<Record>& records, const Quads& values) const {
    std::array<Record, width> lanes;
    store(values, lanes.data());
    for (std::size_t lane = 0; lane < updates.size(); ++lane) records[updates[lane].index] = lanes[lane];
  }

  HWY_INLINE void set(float Update::* field, Floats values) const {
    const Unpacked lanes = unpack(values);
    for (std::size_t lane = 0; lane < updates.size(); ++lane) updates[lane].*field = lanes[lane];
  }

  /// The targets' positions, as the tile's records have them.
  [[nodiscard]] HWY_INLINE Vectors places(const space::Tile& tile, const PredictedGas& predicted) const {
    const auto& [x, y, z] = predicted.points.position;
    return {along(x, tile.origin.x), along(y, tile.origin.y), along(z, tile.origin.z)};
  }

 private:
  [[nodiscard]] HWY_INLINE Floats along(const simd::Buffer<double>& axis, double origin) const {
    return each([&](std::uint32_t i) { return static_cast<float>(axis[i] - origin); });
  }
};

inline std::uint32_t groups_in(const Batch& batch) { return (batch.updates.size() + width - 1) / width; }

inline Group group_at(std::uint32_t number, const Batch& batch, HydroWork& work, const Scratch& scratch) {
  const std::uint32_t begin = batch.updates.begin + number * width;
  return {std::span(work.updates).subspan(begin, std::min(width, batch.updates.end - begin)),
          scratch.lists.rows(number)};
}

using NarrowTag = hn::Rebind<std::uint16_t, IndexTag>;

inline constexpr int offset_shift = std::countr_zero(space::Lists::unit);

inline void keep_lists(const HydroWork& work, const Scratch& scratch, Batch& batch) {
  const space::Lists& lists = scratch.lists;
  const space::Matches<std::uint32_t>& matches = scratch.search.matches;
  constexpr std::size_t most_candidates_per_target = 120;
  const bool is_clumpy =
      matches.starts.back() > most_candidates_per_target * std::max(matches.targets, space::chunk_size);
  if (work.spares_memory && is_clumpy) return;
  if (batch.tile.size() > std::numeric_limits<std::uint16_t>::max()) return;
  if (work.waits_long) {
    batch.reaches.resize(scratch.targets.size());
    std::ranges::transform(scratch.targets, batch.reaches.begin(), &space::Target::reach);
    return;
  }
  if (work.spares_memory) {
    batch.matches = space::narrow(matches);
    return;
  }
  batch.starts = lists.starts;
  batch.entries.resize(lists.starts.back());
  const std::uint32_t* from = lists.entries.data();
  std::uint16_t* to = batch.entries.data();
  for (std::size_t k = 0, size = batch.entries.size(); k < size; k += width) {
    const auto places =
        hn::BitCast(hn::RebindToSigned<IndexTag>{}, hn::ShiftRight<offset_shift>(load(from + k)));
    hn::StoreU(hn::DemoteTo(NarrowTag{}, places), NarrowTag{}, to + k);
  }
}

/// Restores the kept lists, or searches again where they may be incomplete.
inline void recall_lists(const HydroWork& work, Batch& batch, Scratch& scratch) {
  if (!kept_lists_suffice(work, batch)) return search_by_supports(work, batch, scratch);
  if (batch.matches.targets > 0) return space::make_lists(batch.matches, scratch.lists);
  if (batch.entries.empty()) return search_as_before(work, batch, scratch);
  scratch.lists.starts = batch.starts;
  simd::make_room(batch.entries.size(), scratch.lists.entries);
  const std::uint16_t* from = batch.entries.data();
  std::uint32_t* to = scratch.lists.entries.data();
  for (std::size_t k = 0, size = batch.entries.size(); k < size; k += width)
    store(hn::ShiftLeft<offset_shift>(load(from + k)), to + k);
}

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
