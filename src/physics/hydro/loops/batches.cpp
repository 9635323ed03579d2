#include "physics/hydro/loops/batches.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace starling::sph {
namespace {

/// A larger batch shares its tile among more targets, until the tile no longer fits the nearest cache.
constexpr std::uint32_t batch_capacity = 256;

/// In units of the smallest reach. Beyond these a tile would be mostly waste, and its floats imprecise.
constexpr double max_batch_side = 32;
constexpr float max_reach_ratio = 32;

/// `updates` are the active particles within the k-d node `particles`.
void divide(space::Range particles, space::Range updates, HydroWork& work) {
  if (updates.size() == 0) return;
  const auto members = std::span(work.updates).subspan(updates.begin, updates.size());
  if (updates.size() <= batch_capacity) {
    const space::Points& points = work.predicted->points;
    space::Box box;
    float least = std::numeric_limits<float>::infinity();
    float most = 0;
    for (const Update& update : members) {
      box.add(points.position[update.index]);
      least = std::min(least, points.reach[update.index]);
      most = std::max(most, points.reach[update.index]);
    }
    if (updates.size() == 1 ||
        (box.longest_side() <= max_batch_side * least && most <= max_reach_ratio * least)) {
      Batch& batch = work.batches.emplace_back();
      batch.updates = updates;
      batch.box = box;
      return;
    }
  }
  const auto lower =
      std::ranges::lower_bound(members, particles.middle(), {}, &Update::index) - members.begin();
  const std::uint32_t middle = updates.begin + static_cast<std::uint32_t>(lower);
  divide(particles.lower(), {updates.begin, middle}, work);
  divide(particles.upper(), {middle, updates.end}, work);
}

bool meets_outgrown_kernel(const HydroWork& work, const Batch& batch) {
  return std::ranges::any_of(work.neighbours, [&](const Neighbour& neighbour) {
    return neighbour.predicted->growth > 1 &&
           squared_distance(neighbour.predicted->outgrown.shifted(neighbour.shift), batch.box) == 0;
  });
}

template <Loop loop, bool with_gradient_record, bool with_extras = false>
void load_tile(const HydroWork& work, const space::Tile& tile, Records& records) {
  simd::make_room(tile.size(), records.place, records.motion, records.gradient, records.thermal,
                  records.switches);
  if constexpr (with_extras) simd::make_room(extra_records * (tile.size() + 1), records.extras);
  std::uint32_t k = 0;
  for (const auto [source, end] : tile.segments) {
    const PredictedGas& predicted = *work.neighbours[source].predicted;
    const Vec3d origin = tile.origin - work.neighbours[source].shift;
    for (; k < end; ++k) {
      const std::uint32_t i = tile.index[k];
      const Vec3f place = (predicted.points.position[i] - origin).as<float>();
      records.place[k] = {place.x, place.y, place.z, loop != Loop::density ? 1 / predicted.support[i] : 0};
      records.motion[k] = std::bit_cast<simd::Quad>(predicted.motion[i]);
      if constexpr (with_gradient_record)
        records.gradient[k] = std::bit_cast<simd::Quad>(predicted.gradient[i]);
      if constexpr (with_extras)
        std::copy_n(&predicted.extras[extra_records * i], extra_records, &records.extras[extra_records * k]);
      if constexpr (loop != Loop::density) {
        records.thermal[k] = std::bit_cast<simd::Quad>(predicted.thermal[i]);
        records.switches[k] = std::bit_cast<simd::Quad>(predicted.switches[i]);
      }
    }
  }
  records.place[k] = {4 * tile.radius, 0, 0, 1 / tile.radius};
  records.motion[k] = records.gradient[k] = records.switches[k] = {};
  records.thermal[k] = {1, 0, 0, 0};
  if constexpr (with_extras) std::fill_n(&records.extras[extra_records * k], extra_records, simd::Quad{});
}

}  // namespace

void make_batches(const time::Clock& clock, HydroWork& work) {
  const auto is_active = [active = static_cast<float>(clock.active)](const Thermal& particle) {
    return particle.bin <= active;
  };
  const std::span<const Thermal> thermal =
      std::span(work.predicted->thermal).first(work.predicted->points.count);
  work.updates.resize(static_cast<std::size_t>(std::ranges::count_if(thermal, is_active)));
  const auto count = static_cast<std::uint32_t>(thermal.size());
  for (std::uint32_t i = 0, k = 0; k < work.updates.size(); ++i) {
    work.updates[k].index = i;
    k += is_active(thermal[i]) ? 1 : 0;
  }
  divide({0, count}, {0, static_cast<std::uint32_t>(work.updates.size())}, work);
}

void search(const HydroWork& work, Batch& batch, Scratch& scratch) {
  scratch.sources.clear();
  for (const auto& [cell, predicted, shift] : work.neighbours) {
    scratch.sources.push_back({&predicted->points, shift, predicted->points.reach.data()});
  }
  space::find_neighbours(scratch.sources, scratch.targets, scratch.search, batch.tile, scratch.lists);
}

void search_as_before(const HydroWork& work, Batch& batch, Scratch& scratch) {
  scratch.targets.clear();
  for (std::uint32_t k = batch.updates.begin; const float reach : batch.reaches)
    scratch.targets.push_back({work.predicted->points.position[work.updates[k++].index], reach});
  search(work, batch, scratch);
}

void search_by_supports(const HydroWork& work, Batch& batch, Scratch& scratch) {
  scratch.sources.clear();
  for (const auto& [cell, predicted, shift] : work.neighbours) {
    scratch.sources.push_back({&predicted->points, shift, predicted->support.data(), predicted->growth});
  }
  scratch.targets.clear();
  for (std::uint32_t k = batch.updates.begin; k < batch.updates.end; ++k) {
    const std::uint32_t i = work.updates[k].index;
    scratch.targets.push_back({work.predicted->points.position[i], work.predicted->support[i]});
  }
  space::find_neighbours(scratch.sources, scratch.targets, scratch.search, batch.tile, scratch.lists);
}

bool kept_lists_suffice(const HydroWork& work, const Batch& batch) {
  if (!batch.keeps_tile() && batch.reaches.empty()) return false;
  // The force also reaches a particle from within its neighbour's kernel.
  return !meets_outgrown_kernel(work, batch);
}

void load_records(Loop loop, const Scheme& scheme, const HydroWork& work, const space::Tile& tile,
                  Records& records) {
  auto load = scheme.has_gradient_loop ? load_tile<Loop::force, true, true> : load_tile<Loop::force, false>;
  if (loop == Loop::gradient) load = load_tile<Loop::gradient, true>;
  if (loop == Loop::density)
    load = scheme.has_gradient_record ? load_tile<Loop::density, true> : load_tile<Loop::density, false>;
  load(work, tile, records);
}

}  // namespace starling::sph
