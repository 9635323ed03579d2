#include "space/search.hpp"

#include <algorithm>
#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "space/search.cpp"
#include <hwy/foreach_target.h>

#include "simd/memory-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::space::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;
using Candidates = SearchScratch::Candidates;
using Chunks = SearchScratch::Chunks;

Points::Bounds bounds_of(std::span<const Target> targets) {
  Points::Bounds bounds;
  for (const Target& target : targets) {
    bounds.box.add(target.position);
    bounds.reach = std::max(bounds.reach, target.reach);
  }
  return bounds;
}

/// A cursor into candidates. Held in registers, it need not be read again after each store.
class Cursor {
 public:
  HWY_INLINE explicit Cursor(Candidates& of)
      : x_(of.x.data()),
        y_(of.y.data()),
        z_(of.z.data()),
        squared_reach_(of.squared_reach.data()),
        index_(of.index.data()) {}

  [[nodiscard]] HWY_INLINE Vectors position(std::size_t i) const {
    return {load(x_ + i), load(y_ + i), load(z_ + i)};
  }
  [[nodiscard]] HWY_INLINE Floats squared_reach(std::size_t i) const { return load(squared_reach_ + i); }
  [[nodiscard]] HWY_INLINE Indices index(std::size_t i) const { return load(index_ + i); }

  /// Returns the new end.
  [[nodiscard]] HWY_INLINE std::uint32_t append(std::uint32_t end, Mask mask, const Vectors& position,
                                                Floats squared_reach, std::uint32_t first_index) const {
    Picker picker(mask);
    picker.write(position.x, x_ + end);
    picker.write(position.y, y_ + end);
    picker.write(position.z, z_ + end);
    picker.write(squared_reach, squared_reach_ + end);
    picker.write_numbers(hn::Set(IndexTag{}, first_index), index_ + end);
    return end + picker.count();
  }

  /// Follows the last candidate with points that nothing reaches.
  HWY_INLINE void close(std::uint32_t end) const {
    store(std::numeric_limits<float>::infinity(), x_ + end);
    for (float* field : {y_, z_, squared_reach_}) store(0.0F, field + end);
    store(hn::Zero(IndexTag{}), index_ + end);
  }

 private:
  float *x_, *y_, *z_, *squared_reach_;
  std::uint32_t* index_;
};

/// The targets of a group, in the tile's frame and with their squared reaches.
using Own = std::array<simd::Quad, chunk_size>;

Own own_of(std::span<const Target> targets, const Vec3d& origin) {
  Own own;
  std::ranges::transform(targets, own.begin(), [&](const Target& target) {
    const Vec3f place = (target.position - origin).as<float>();
    return simd::Quad{place.x, place.y, place.z, target.reach * target.reach};
  });
  return own;
}

/// Of a squared reach, against rounding in the tests of boxes.
constexpr float allowance = 1.00002F;

/// Appends the chunks that may hold neighbours of the batch.
void add_near_chunks(const Source& source, const Points::Bounds& batch, Chunks& out) {
  const Points& points = *source.points;
  const Box box = batch.box.shifted(Vec3d{} - source.shift);
  const double furthest = std::max(batch.reach, points.whole.reach * source.growth);
  if (squared_distance(points.whole.box, box) >= furthest * furthest) return;

  const Vec3d apart = box.centre() - points.whole.box.centre();
  Vectors rounding =
      spread((1e-6 * (max(apart, Vec3d{} - apart) + box.sides() + points.whole.box.sides())).as<float>());
  Vectors centre = spread(apart.as<float>());
  Vectors half = spread((0.5 * box.sides()).as<float>());

  const std::uint32_t count = points.chunk_count();
  out.make_room(out.centres.count + count);
  Cursor cursor(out.centres);
  for (std::uint32_t i = 0; i < count; i += width) {
    const auto field = [&](int n) { return &points.chunks[n * count + i]; };
    Vectors offset = Vectors{load(field(0)), load(field(1)), load(field(2))} - centre;
    Vectors halves = Vectors{load(field(3)), load(field(4)), load(field(5))} + rounding;
    const Floats reach = load(field(6)) * source.growth,
                 range = allowance * max(reach * reach, batch.reach * batch.reach);
    const Mask near = both(squared_distance_to_box(offset, halves + half) < range, first(count - i));
    if (!any(near)) continue;
    const std::uint32_t end = out.centres.count;
    Picker picker(near);
    picker.write(halves.x, &out.half_x[end]);
    picker.write(halves.y, &out.half_y[end]);
    picker.write(halves.z, &out.half_z[end]);
    out.centres.count = cursor.append(end, near, offset, reach * reach, i);
  }
}

/// Lists the chunks that one of a group's targets may meet. Where the reaches differ, the longest of them
/// around the group's box would take in many times as much.
void pick_chunks(std::span<const Target> targets, const Vec3d& origin, Chunks& chunks) {
  const Points::Bounds group = bounds_of(targets);
  const Own own = own_of(targets, origin);
  Vectors centre = spread((group.box.centre() - origin).as<float>());
  Vectors half = spread((0.5 * group.box.sides()).as<float>());
  const std::uint32_t start = chunks.picked_starts.back(), count = chunks.centres.count;
  simd::make_room(start + count, chunks.picked);
  std::uint32_t *const begin = &chunks.picked[start], *end = begin;
  Cursor from(chunks.centres);
  for (std::uint32_t i = 0; i < count; i += width) {
    Vectors position = from.position(i);
    Vectors halves{load(&chunks.half_x[i]), load(&chunks.half_y[i]), load(&chunks.half_z[i])};
    const Floats reach = from.squared_reach(i);
    const Floats range = allowance * max(reach, group.reach * group.reach);
    if (!any(squared_distance_to_box(position - centre, halves + half) < range)) continue;
    Floats least = std::numeric_limits<float>::infinity();
    for (const simd::Quad& target : std::span(own).first(targets.size())) {
      const Floats squared =
          squared_distance_to_box(position - Vectors{target.a, target.b, target.c}, halves);
      least = min(least, squared - allowance * max(reach, target.d));
    }
    end = append(both(least < 0.0F, first(count - i)), count_from(i), end);
  }
  for (const std::uint32_t chunk : std::span(begin, end)) chunks.starts[chunk] = 1;
  chunks.picked_starts.push_back(start + static_cast<std::uint32_t>(end - begin));
}

/// Of the chunks from `begin` to `stop`, it reads those that are marked.
void collect_source(const Source& source, std::uint32_t begin, std::uint32_t stop,
                    const Points::Bounds& batch, SearchScratch& scratch) {
  const Points& points = *source.points;
  Candidates& out = scratch.batch;
  out.make_room(out.count + points.count);
  Cursor cursor(out);
  const Vec3d origin = batch.box.centre() - source.shift;
  Vectors half = spread((0.5 * batch.box.sides()).as<float>());
  const Floats batch_reach = batch.reach * batch.reach;
  std::uint32_t end = out.count;
  const double *x = points.position.x.data(), *y = points.position.y.data(), *z = points.position.z.data();
  const float* reaches = source.reach;
  for (std::uint32_t k = begin; k < stop; ++k) {
    if (std::exchange(scratch.chunks.starts[k], end) == 0) continue;
    const std::uint32_t start = scratch.chunks.centres.index[k] * chunk_size,
                        last = std::min(start + chunk_size, points.count);
    for (std::uint32_t i = start; i < last; i += width) {
      Vectors offset{load_relative(x + i, origin.x), load_relative(y + i, origin.y),
                     load_relative(z + i, origin.z)};
      const Floats reach = load(reaches + i) * load(reaches + i);
      const Mask near = squared_distance_to_box(offset, half) < max(reach, batch_reach);
      end = cursor.append(end, both(near, first(last - i)), offset, reach, i);
    }
  }
  out.count = end;
}

/// The memory of all the marked chunks is fetched together, before any is read.
void prefetch_chunks(std::span<const Source> sources, const SearchScratch& scratch) {
  for (std::uint32_t k = 0; const auto [source, end] : scratch.segments) {
    const auto& [x, y, z] = sources[source].points->position;
    for (; k < end; ++k) {
      if (scratch.chunks.starts[k] == 0) continue;
      const std::size_t i = std::size_t{scratch.chunks.centres.index[k]} * chunk_size;
      for (const double* axis : {&x[i], &y[i], &z[i]}) {
        __builtin_prefetch(axis);
        __builtin_prefetch(axis + chunk_size / 2);
      }
      __builtin_prefetch(sources[source].reach + i);
    }
  }
}

std::span<const Target> group_of(std::span<const Target> targets, std::size_t start) {
  return targets.subspan(start, std::min<std::size_t>(chunk_size, targets.size() - start));
}

void collect_batch(std::span<const Source> sources, std::span<const Target> targets, SearchScratch& scratch,
                   Tile& tile) {
  const Points::Bounds batch = bounds_of(targets);
  tile.origin = batch.box.centre();
  tile.radius = static_cast<float>(0.5 * norm(batch.box.sides())) + batch.reach;
  Chunks& chunks = scratch.chunks;
  chunks.centres.count = 0;
  chunks.make_room(0);
  scratch.segments.clear();
  for (std::uint32_t s = 0; s < sources.size(); ++s) {
    const std::uint32_t before = chunks.centres.count;
    add_near_chunks(sources[s], batch, chunks);
    if (chunks.centres.count > before) scratch.segments.push_back({s, chunks.centres.count});
  }
  std::fill_n(chunks.starts.begin(), chunks.centres.count, 0);
  chunks.picked_starts.assign(1, 0);
  for (std::size_t start = 0; start < targets.size(); start += chunk_size)
    pick_chunks(group_of(targets, start), tile.origin, chunks);
  prefetch_chunks(sources, scratch);

  Candidates& out = scratch.batch;
  out.count = 0;
  out.make_room(0);
  for (std::uint32_t begin = 0; auto& [source, end] : scratch.segments) {
    collect_source(sources[source], begin, end, batch, scratch);
    begin = std::exchange(end, out.count);
  }
  chunks.starts[chunks.centres.count] = out.count;
}

void collect_group(std::span<const Target> targets, std::size_t number, const Vec3d& origin,
                   SearchScratch& scratch) {
  const Points::Bounds group = bounds_of(targets);
  Vectors centre = spread((group.box.centre() - origin).as<float>());
  Vectors half = spread((0.5 * group.box.sides()).as<float>());
  const Floats group_reach = group.reach * group.reach;
  Cursor from(scratch.batch), to(scratch.group);
  const Chunks& chunks = scratch.chunks;
  const std::uint32_t* starts = chunks.starts.data();
  std::uint32_t end = 0;
  for (const std::uint32_t chunk : std::span(&chunks.picked[chunks.picked_starts[number]],
                                             &chunks.picked[chunks.picked_starts[number + 1]])) {
    const std::uint32_t start = starts[chunk], count = starts[chunk + 1] - start;
    for (std::uint32_t k = 0; k < chunk_size; k += width) {
      Vectors position = from.position(start + k);
      const Floats reach = from.squared_reach(start + k);
      const Mask near = squared_distance_to_box(position - centre, half) < max(reach, group_reach);
      end = to.append(end, both(near, first(count - std::min(k, count))), position, reach, start + k);
    }
  }
  to.close(end);
  scratch.group.count = end;
}

/// Tests every target against the group's candidates, and marks the places of those that any has.
void test_pairs(std::span<const Target> targets, const Vec3d& origin, SearchScratch& scratch) {
  const Own own = own_of(targets, origin);
  Matches<std::uint32_t>& matches = scratch.matches;
  const std::uint32_t start = matches.starts.back(),
                      count = (scratch.group.count + width - 1) / width * width;
  matches.starts.push_back(start + count);
  matches.hit_bytes = sizeof(MaskBits) * (start + count) / width * chunk_size;
  simd::make_room(start + count, matches.candidates);
  simd::make_room(matches.hit_bytes, matches.hits);
  std::uint32_t* const members = &matches.candidates[start];
  MaskBits* hits = reinterpret_cast<MaskBits*>(matches.hits.data()) + std::size_t{start} / width * chunk_size;
  std::uint32_t* end = scratch.picked.data();
  Cursor from(scratch.group);
  for (std::uint32_t i = 0; i < count; i += width, hits += chunk_size) {
    Vectors position = from.position(i);
    const Floats reach = from.squared_reach(i);
    MaskBits wanted = 0;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < targets.size(); ++k) {
      Vectors offset = position - Vectors{own[k].a, own[k].b, own[k].c};
      wanted |= hits[k] = bits_of(dot(offset, offset) < max(reach, own[k].d));
    }
    store(from.index(i), members + i);
    end = append(wanted, from.index(i), end);
  }
  for (const std::uint32_t member : std::span(scratch.picked.data(), end)) scratch.places[member] = 1;
}

/// Keeps the marked candidates. Where few particles are active, most are nobody's neighbour.
void make_tile(SearchScratch& scratch, Tile& tile) {
  std::uint32_t *places = scratch.places.data(), *index = scratch.batch.index.data();
  std::uint32_t k = 0, size = 0;
  auto kept = scratch.segments.begin();
  for (const auto [source, end] : scratch.segments) {
    const std::uint32_t before = size;
    for (; k < end; ++k) {
      index[size] = index[k];
      size += std::exchange(places[k], size);
    }
    if (size > before) *kept++ = {source, size};
  }
  tile.segments.assign(scratch.segments.begin(), kept);
  tile.index.assign(index, index + size);

  Matches<std::uint32_t>& matches = scratch.matches;
  matches.tile_size = size;
  for (std::uint32_t& candidate : std::span(matches.candidates).first(matches.starts.back()))
    candidate = places[candidate];
}

}  // namespace

void search(std::span<const Source> sources, std::span<const Target> targets, SearchScratch& scratch,
            Tile& tile) {
  collect_batch(sources, targets, scratch, tile);
  scratch.group.make_room(scratch.batch.count);
  simd::make_room(scratch.batch.count, scratch.picked, scratch.places);
  std::fill_n(scratch.places.begin(), scratch.batch.count, 0);
  scratch.matches.targets = static_cast<std::uint32_t>(targets.size());
  scratch.matches.starts.assign(1, 0);
  for (std::size_t start = 0; start < targets.size(); start += chunk_size) {
    const auto group = group_of(targets, start);
    collect_group(group, start / chunk_size, tile.origin, scratch);
    test_pairs(group, tile.origin, scratch);
  }
  make_tile(scratch, tile);
}

}  // namespace starling::space::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::space {

HWY_EXPORT(search);

void find_neighbours(std::span<const Source> sources, std::span<const Target> targets, SearchScratch& scratch,
                     Tile& tile, Lists& lists) {
  HWY_DYNAMIC_DISPATCH(search)(sources, targets, scratch, tile);
  make_lists(scratch.matches, lists);
}

}  // namespace starling::space
#endif
