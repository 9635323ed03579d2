#include "space/search.hpp"

#include <algorithm>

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
                                                Floats squared_reach, Indices index) const {
    Picker picker(mask);
    picker.write(position.x, x_ + end);
    picker.write(position.y, y_ + end);
    picker.write(position.z, z_ + end);
    picker.write(squared_reach, squared_reach_ + end);
    picker.write(index, index_ + end);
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

void collect_source(const Source& source, const Points::Bounds& batch, const Vec3d& tile_origin,
                    Candidates& out) {
  const Box box = batch.box.shifted(Vec3d{} - source.shift);
  const auto is_near = [&](const Points::Bounds& bounds) {
    const double reach = std::max(batch.reach, bounds.reach * source.growth);
    return squared_distance(bounds.box, box) < reach * reach;
  };
  const Points& points = *source.points;
  if (!is_near(points.whole)) return;

  out.make_room(out.count + points.count);
  Cursor cursor(out);
  const Vec3d origin = tile_origin - source.shift;
  Vectors half = spread((0.5 * box.sides()).as<float>());
  const Floats batch_reach = batch.reach * batch.reach;
  std::uint32_t end = out.count;
  for (std::uint32_t chunk = 0; chunk < points.chunks.size(); ++chunk) {
    if (!is_near(points.chunks[chunk])) continue;
    const std::uint32_t stop = std::min((chunk + 1) * chunk_size, points.count);
    for (std::uint32_t i = chunk * chunk_size; i < stop; i += width) {
      Vectors offset{load_relative(&points.position.x[i], origin.x),
                     load_relative(&points.position.y[i], origin.y),
                     load_relative(&points.position.z[i], origin.z)};
      const Floats reach = load(source.reach + i) * load(source.reach + i);
      const Mask near = squared_distance_to_box(offset, half) < max(reach, batch_reach);
      end = cursor.append(end, both(near, first(stop - i)), offset, reach, count_from(i));
    }
  }
  out.count = end;
}

void collect_tile(std::span<const Source> sources, std::span<const Sink> sinks, Candidates& out, Tile& tile) {
  const Points::Bounds batch = bounds_of(sinks);
  tile.origin = batch.box.centre();
  tile.radius = static_cast<float>(0.5 * norm(batch.box.sides())) + batch.reach;
  tile.segments.clear();
  out.count = 0;
  out.make_room(0);
  for (std::uint32_t s = 0; s < sources.size(); ++s) {
    const std::uint32_t before = out.count;
    collect_source(sources[s], batch, tile.origin, out);
    if (out.count > before) tile.segments.push_back({s, out.count});
  }
  Cursor(out).close(out.count);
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
    end = to.append(end, near, position, reach, count_from(i));
  }
  to.close(end);
  out.count = end;
}

void append_list(const Sink& sink, const Tile& tile, Candidates& group, Lists& lists) {
  Vectors centre = spread((sink.position - tile.origin).as<float>());
  const Floats own_reach = sink.reach * sink.reach;
  Cursor from(group);
  std::uint32_t* const begin = lists.entries.data() + lists.starts.back();
  std::uint32_t* end = begin;
  for (std::size_t i = 0, count = group.count; i < count; i += width) {
    Vectors offset = from.position(i) - centre;
    end = append(dot(offset, offset) < max(from.squared_reach(i), own_reach), from.index(i), end);
  }
  store(hn::Set(IndexTag{}, tile.size()), end);
  const auto vectors = static_cast<std::uint32_t>(end - begin + width - 1) / width;
  lists.starts.push_back(lists.starts.back() + vectors * width);
}

}  // namespace

void search(std::span<const Source> sources, std::span<const Sink> sinks, SearchScratch& scratch, Tile& tile,
            Lists& lists) {
  collect_tile(sources, sinks, scratch.batch, tile);
  scratch.group.make_room(tile.size());
  lists.starts.assign(1, 0);
  for (std::size_t start = 0; start < sinks.size(); start += chunk_size) {
    const auto group = sinks.subspan(start, std::min<std::size_t>(chunk_size, sinks.size() - start));
    collect_group(group, tile.origin, scratch.batch, scratch.group);
    simd::make_room(lists.starts.back() + group.size() * (scratch.group.count + width), lists.entries);
    for (const Sink& sink : group) append_list(sink, tile, scratch.group, lists);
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
