#include "space/search.hpp"

#include <algorithm>
#include <array>
#include <bit>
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

Points::Bounds bounds_of(std::span<const Sink> sinks) {
  Points::Bounds bounds;
  for (const Sink& sink : sinks) {
    bounds.box.add(sink.position);
    bounds.reach = std::max(bounds.reach, sink.reach);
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

/// Lists the chunks that may hold neighbours of the batch, whose box is given in the frame of the source.
std::span<const std::uint32_t> near_chunks(const Source& source, const Box& box, float reach,
                                           simd::Buffer<std::uint32_t>& found) {
  const Points& points = *source.points;
  const Vec3d apart = box.centre() - points.whole.box.centre();
  const Vec3d rounding = 1e-6 * (max(apart, Vec3d{} - apart) + box.sides() + points.whole.box.sides());
  Vectors centre = spread(apart.as<float>());
  Vectors half = spread((0.5 * box.sides() + rounding).as<float>());

  const std::uint32_t count = points.chunk_count();
  simd::make_room(count, found);
  std::uint32_t* end = found.data();
  for (std::uint32_t i = 0; i < count; i += width) {
    const auto field = [&](int n) { return &points.chunks[n * count + i]; };
    Vectors offset = Vectors{load(field(0)), load(field(1)), load(field(2))} - centre;
    Vectors halves = Vectors{load(field(3)), load(field(4)), load(field(5))} + half;
    const Floats range = 1.00001F * max(load(field(6)) * source.growth, reach);
    end = append(both(squared_distance_to_box(offset, halves) < range * range, first(count - i)),
                 count_from(i), end);
  }
  return {found.data(), end};
}

void collect_source(const Source& source, const Points::Bounds& batch, const Vec3d& tile_origin,
                    SearchScratch& scratch) {
  const Box box = batch.box.shifted(Vec3d{} - source.shift);
  const Points& points = *source.points;
  const double range = std::max(batch.reach, points.whole.reach * source.growth);
  if (squared_distance(points.whole.box, box) >= range * range) return;

  Candidates& out = scratch.batch;
  out.make_room(out.count + points.count);
  Cursor cursor(out);
  const Vec3d origin = tile_origin - source.shift;
  Vectors half = spread((0.5 * box.sides()).as<float>());
  const Floats batch_reach = batch.reach * batch.reach;
  std::uint32_t end = out.count;
  const double *x = points.position.x.data(), *y = points.position.y.data(), *z = points.position.z.data();
  const float* reaches = source.reach;
  for (const std::uint32_t chunk : near_chunks(source, box, batch.reach, scratch.picked)) {
    const std::uint32_t stop = std::min((chunk + 1) * chunk_size, points.count);
    for (std::uint32_t i = chunk * chunk_size; i < stop; i += width) {
      Vectors offset{load_relative(x + i, origin.x), load_relative(y + i, origin.y),
                     load_relative(z + i, origin.z)};
      const Floats reach = load(reaches + i) * load(reaches + i);
      const Mask near = squared_distance_to_box(offset, half) < max(reach, batch_reach);
      end = cursor.append(end, both(near, first(stop - i)), offset, reach, i);
    }
  }
  out.count = end;
}

void collect_batch(std::span<const Source> sources, std::span<const Sink> sinks, SearchScratch& scratch,
                   Tile& tile) {
  Candidates& out = scratch.batch;
  const Points::Bounds batch = bounds_of(sinks);
  tile.origin = batch.box.centre();
  tile.radius = static_cast<float>(0.5 * norm(batch.box.sides())) + batch.reach;
  scratch.segments.clear();
  out.count = 0;
  out.make_room(0);
  for (std::uint32_t s = 0; s < sources.size(); ++s) {
    const std::uint32_t before = out.count;
    collect_source(sources[s], batch, tile.origin, scratch);
    if (out.count > before) scratch.segments.push_back({s, out.count});
  }
  Cursor(out).close(out.count);
}

/// Most vectors of the batch's candidates hold none of the group's, so it first finds those that do.
void collect_group(std::span<const Sink> sinks, const Vec3d& origin, SearchScratch& scratch) {
  const Points::Bounds group = bounds_of(sinks);
  Vectors centre = spread((group.box.centre() - origin).as<float>());
  Vectors half = spread((0.5 * group.box.sides()).as<float>());
  const Floats group_reach = group.reach * group.reach;
  Cursor from(scratch.batch);
  const auto near = [&](std::uint32_t i) HWY_ATTR {
    return squared_distance_to_box(from.position(i) - centre, half) < max(from.squared_reach(i), group_reach);
  };

  std::uint32_t* const picked = scratch.picked.data();
  std::uint32_t* stop = picked;
  for (std::uint32_t i = 0, count = scratch.batch.count; i < count; i += width) {
    *stop = i;
    stop += any(near(i)) ? 1 : 0;
  }
  Cursor to(scratch.group);
  std::uint32_t end = 0;
  for (const std::uint32_t i : std::span(picked, stop))
    end = to.append(end, near(i), from.position(i), from.squared_reach(i), i);
  to.close(end);
  scratch.group.count = end;
}

/// Tests every sink against the group's candidates, and marks the entries of those that any has.
void test_pairs(std::span<const Sink> sinks, const Vec3d& origin, SearchScratch& scratch) {
  std::array<simd::Quad, chunk_size> own;
  std::ranges::transform(sinks, own.begin(), [&](const Sink& sink) {
    const Vec3f place = (sink.position - origin).as<float>();
    return simd::Quad{place.x, place.y, place.z, sink.reach * sink.reach};
  });

  const std::uint32_t start = scratch.group_starts.back(),
                      count = (scratch.group.count + width - 1) / width * width;
  scratch.group_starts.push_back(start + count);
  simd::make_room(start + count, scratch.members);
  simd::make_room((start + count) / width * chunk_size, scratch.hits);
  std::uint32_t* const members = &scratch.members[start];
  simd::MaskBits* hits = &scratch.hits[start / width * chunk_size];
  std::uint32_t* end = scratch.picked.data();
  Cursor from(scratch.group);
  for (std::uint32_t i = 0; i < count; i += width, hits += chunk_size) {
    Vectors position = from.position(i);
    const Floats reach = from.squared_reach(i);
    simd::MaskBits wanted = 0;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < sinks.size(); ++k) {
      Vectors offset = position - Vectors{own[k].a, own[k].b, own[k].c};
      wanted |= hits[k] = bits_of(dot(offset, offset) < max(reach, own[k].d));
    }
    store(from.index(i), members + i);
    end = append(wanted, from.index(i), end);
  }
  for (const std::uint32_t member : std::span(scratch.picked.data(), end)) scratch.entries[member] = 1;
}

/// Of the marked candidates. Where few particles are active, those are under half.
void make_tile(SearchScratch& scratch, Tile& tile) {
  std::uint32_t *entries = scratch.entries.data(), *index = scratch.batch.index.data();
  std::uint32_t k = 0, size = 0;
  auto kept = scratch.segments.begin();
  for (const auto [source, end] : scratch.segments) {
    const std::uint32_t before = size;
    for (; k < end; ++k) {
      index[size] = index[k];
      size += std::exchange(entries[k], size * Lists::unit);
    }
    if (size > before) *kept++ = {source, size};
  }
  tile.segments.assign(scratch.segments.begin(), kept);
  tile.index.assign(index, index + size);
}

/// For up to a vector of sinks, whose `hits` start at the first's. Each list starts on a quad, so that four
/// rows are gathered at a time.
HWY_NOINLINE void append_rows(std::size_t sinks, std::span<const std::uint32_t> entries,
                              const simd::MaskBits* hits, const Tile& tile, simd::Buffer<simd::Quad>& found,
                              Lists& lists) {
  simd::make_room(sinks * (entries.size() / 4 + 1), found);
  std::array<std::uint32_t, width> firsts{};
  Unpacked sizes{};
  for (std::uint32_t lane = 0, next = 0; lane < sinks; ++lane) {
    auto* const begin = reinterpret_cast<std::uint32_t*>(&found[next]);
    std::uint32_t* end = begin;
    for (std::size_t i = 0, k = lane; i < entries.size(); i += width, k += chunk_size)
      end = append(hits[k], load(&entries[i]), end);
    const auto size = static_cast<std::uint32_t>(end - begin);
    sizes[lane] = static_cast<float>(size);
    firsts[lane] = std::exchange(next, next + (size + 3) / 4);
  }

  Floats left = load(sizes.data());
  const std::size_t start = lists.starts.back(),
                    end = start + width * static_cast<std::size_t>(highest(left));
  lists.starts.push_back(static_cast<std::uint32_t>(end));
  simd::make_room(end + 3 * width, lists.entries);
  auto* const rows = reinterpret_cast<float*>(lists.entries.data());
  const simd::Quad* quads = found.data();
  const Floats nobody = std::bit_cast<float>(tile.size() * Lists::unit);
  for (std::size_t k = start; k < end; k += 4 * width, left -= 4.0F) {
    Quads places = gather(quads++, firsts.data());
    store(select(left > 0.0F, places.a, nobody), rows + k);
    store(select(left > 1.0F, places.b, nobody), rows + k + width);
    store(select(left > 2.0F, places.c, nobody), rows + k + 2 * width);
    store(select(left > 3.0F, places.d, nobody), rows + k + 3 * width);
  }
}

void make_lists(std::size_t sinks, const Tile& tile, SearchScratch& scratch, Lists& lists) {
  lists.lanes = width;
  lists.starts.assign(1, 0);
  for (std::size_t group = 0; group * chunk_size < sinks; ++group) {
    const std::uint32_t start = scratch.group_starts[group];
    const std::span members(&scratch.members[start], scratch.group_starts[group + 1] - start);
    for (std::uint32_t& member : members) member = scratch.entries[member];
    const std::size_t size = std::min<std::size_t>(chunk_size, sinks - group * chunk_size);
    for (std::size_t first = 0; first < size; first += width)
      append_rows(std::min<std::size_t>(width, size - first), members,
                  &scratch.hits[start / width * chunk_size + first], tile, scratch.found, lists);
  }
}

}  // namespace

void search(std::span<const Source> sources, std::span<const Sink> sinks, SearchScratch& scratch, Tile& tile,
            Lists& lists) {
  collect_batch(sources, sinks, scratch, tile);
  scratch.group.make_room(scratch.batch.count);
  simd::make_room(scratch.batch.count, scratch.picked, scratch.entries);
  std::fill_n(scratch.entries.begin(), scratch.batch.count, 0);
  scratch.group_starts.assign(1, 0);
  for (std::size_t start = 0; start < sinks.size(); start += chunk_size) {
    const auto group = sinks.subspan(start, std::min<std::size_t>(chunk_size, sinks.size() - start));
    collect_group(group, tile.origin, scratch);
    test_pairs(group, tile.origin, scratch);
  }
  make_tile(scratch, tile);
  make_lists(sinks.size(), tile, scratch, lists);
}

}  // namespace starling::space::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::space {

HWY_EXPORT(search);

void find_neighbours(std::span<const Source> sources, std::span<const Sink> sinks, SearchScratch& scratch,
                     Tile& tile, Lists& lists) {
  HWY_DYNAMIC_DISPATCH(search)(sources, sinks, scratch, tile, lists);
}

}  // namespace starling::space
#endif
