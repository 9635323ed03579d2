// Means over the kernel, weighted by mass, of values that the gas carries.
#include <cstring>

#include "physics/hydro/work.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "physics/hydro/loops/smoothing.cpp"
#include <hwy/foreach_target.h>

#include "physics/hydro/loops/kernel-inl.hpp"
#include "physics/hydro/loops/pair-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {
namespace {

constexpr std::size_t records_each = sizeof(Carried) / sizeof(simd::Quad);
using CarriedSums = std::array<Floats, 4 * records_each>;

struct SumCarried {
  template <class Shape>
  static void of(const LoopTask& task, const Pairs& pairs, Floats support, CarriedSums& sums) {
    const Floats inverse_support = 1.0F / support;
    CarriedSums found;
    found.fill(0.0F);
    for (std::size_t k = 0; k < pairs.size(); k += width) {
      const Floats w = Shape::at(task.hydro.kernel, pairs[k].distance * inverse_support).w;
#pragma GCC unroll 3
      for (std::size_t n = 0; n < records_each; ++n) {
        Quads values = pairs.carried(task.scratch.records, n, k);
        found[4 * n] += w * values.a;
        found[4 * n + 1] += w * values.b;
        found[4 * n + 2] += w * values.c;
        found[4 * n + 3] += w * values.d;
      }
    }
    sums = found;
  }
};

void load_carried(const HydroWork& work, const space::Tile& tile, Records& records) {
  simd::make_room(records_each * (tile.size() + 1), records.carried);
  std::uint32_t k = 0;
  for (const auto [source, end] : tile.segments) {
    const Carried* carried = work.neighbours[source].predicted->carried.data();
    for (; k < end; ++k)
      std::memcpy(&records.carried[records_each * k], &carried[tile.index[k]], sizeof(Carried));
  }
  std::fill_n(&records.carried[records_each * k], records_each, simd::Quad{});
}

}  // namespace

void smooth_batch(const LoopTask& task, const Batch& batch) {
  HydroWork& work = task.work;
  const auto sum = instance_for<SumCarried>(task.hydro.kernel);
  load_carried(work, batch.tile, task.scratch.records);
  for (std::uint32_t number = 0; number < groups_in(batch); ++number) {
    const Group group = group_at(number, batch, work, task.scratch);
    const Pairs pairs(group, group.places(batch.tile, *work.predicted), task.scratch);
    CarriedSums sums;
    sum(task, pairs, group.each([&](std::uint32_t i) { return work.predicted->support[i]; }), sums);
    for (std::size_t k = 0; k < HydroSettings::smoothed_count; ++k) {
      const Unpacked means = unpack(sums[k] / sums[HydroSettings::smoothed_count]);
      for (std::size_t lane = 0; lane < group.updates.size(); ++lane)
        work.means[batch.updates.begin + number * width + lane][k] = means[lane];
    }
  }
}

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::sph {

HWY_EXPORT(smooth_batch);

void smooth_values(const LoopTask& task, const Batch& batch) {
  HWY_DYNAMIC_DISPATCH(smooth_batch)(task, batch);
}

}  // namespace starling::sph
#endif
