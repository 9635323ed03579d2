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
  for (const std::uint32_t chunk : near_chunks(source, box, batch.reach, scratch.chunks)) {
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

void collect_tile(std::span<const Source> sources, std::span<const Sink> sinks, SearchScratch& scratch,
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
  tile.segments = scratch.segments;
  tile.index.assign(out.index.begin(), out.index.begin() + out.count);
}

void collect_group(std::span<const Sink> sinks, const Vec3d& origin, Candidates& tile, Candidates& out) {
  const Points::Bounds group = bounds_of(sinks);
  Vectors centre = spread((group.box.centre() - origin).as<float>());
  Vectors half = spread((0.5 * group.box.sides()).as<float>());
  const Floats group_reach = group.reach * group.reach;
  Cursor from(tile);
  Cursor to(out);
  std::uint32_t end = 0;
  for (std::uint32_t i = 0, count = tile.count; i < count; i += width) {
    Vectors position = from.position(i);
    const Floats reach = from.squared_reach(i);
    const Mask near = squared_distance_to_box(position - centre, half) < max(reach, group_reach);
    end = to.append(end, near, position, reach, i);
  }
  to.close(end);
  out.count = end;
}

/// Writes the places of the sink's neighbours among the group's candidates, and returns their end.
HWY_INLINE std::uint32_t* list_neighbours(const Sink& sink, const Vec3d& origin, Candidates& group,
                                          std::uint32_t* end) {
  Vectors centre = spread((sink.position - origin).as<float>());
  const Floats own_reach = sink.reach * sink.reach;
  Cursor from(group);
  for (std::size_t i = 0, count = group.count; i < count; i += width) {
    Vectors offset = centre - from.position(i);
    end = append(dot(offset, offset) < max(own_reach, from.squared_reach(i)), from.index(i), end);
  }
  return end;
}

/// For up to a vector of sinks. Each list starts on a quad, so that four rows are gathered at a time.
HWY_NOINLINE void append_rows(std::span<const Sink> sinks, const Tile& tile, SearchScratch& scratch,
                              Lists& lists) {
  simd::make_room(sinks.size() * (scratch.group.count / 4 + 1), scratch.found);
  const simd::Quad* quads = scratch.found.data();
  std::array<std::uint32_t, width> firsts{};
  Unpacked sizes{};
  for (std::uint32_t lane = 0, next = 0; lane < sinks.size(); ++lane) {
    auto* begin = reinterpret_cast<std::uint32_t*>(&scratch.found[next]);
    const auto size =
        static_cast<std::uint32_t>(list_neighbours(sinks[lane], tile.origin, scratch.group, begin) - begin);
    sizes[lane] = static_cast<float>(size);
    firsts[lane] = std::exchange(next, next + (size + 3) / 4);
  }

  Floats left = load(sizes.data());
  const std::size_t start = lists.starts.back(),
                    end = start + width * static_cast<std::size_t>(highest(left));
  lists.starts.push_back(static_cast<std::uint32_t>(end));
  simd::make_room(end + 3 * width, lists.entries);
  auto* const rows = reinterpret_cast<float*>(lists.entries.data());
  const Floats nobody = std::bit_cast<float>(tile.size());
  for (std::size_t k = start; k < end; k += 4 * width, left -= 4.0F) {
    Quads places = gather(quads++, firsts.data());
    store(select(left > 0.0F, places.a, nobody), rows + k);
    store(select(left > 1.0F, places.b, nobody), rows + k + width);
    store(select(left > 2.0F, places.c, nobody), rows + k + 2 * width);
    store(select(left > 3.0F, places.d, nobody), rows + k + 3 * width);
  }
}

}  // namespace

void search(std::span<const Source> sources, std::span<const Sink> sinks, SearchScratch& scratch, Tile& tile,
            Lists& lists) {
  collect_tile(sources, sinks, scratch, tile);
  scratch.group.make_room(tile.size());
  lists.lanes = width;
  lists.starts.assign(1, 0);
  for (std::size_t start = 0; start < sinks.size(); start += chunk_size) {
    const auto group = sinks.subspan(start, std::min<std::size_t>(chunk_size, sinks.size() - start));
    collect_group(group, tile.origin, scratch.batch, scratch.group);
    for (std::size_t first = 0; first < group.size(); first += width)
      append_rows(group.subspan(first, std::min<std::size_t>(width, group.size() - first)), tile, scratch,
                  lists);
  }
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
