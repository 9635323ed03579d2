#include "space/points.hpp"

#include <algorithm>
#include <array>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "space/points.cpp"
#include <hwy/foreach_target.h>

#include "simd/doubles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::space::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

void bound_chunks(const Points& points, Points::Bounds* bounds) {
  for (std::uint32_t begin = 0; begin < points.count; begin += chunk_size) {
    const std::uint32_t end = std::min(begin + chunk_size, points.count);
    Extremes x, y, z;
    Floats reach = 0.0F;
    for (std::uint32_t i = begin; i < end; i += width) {
      const Mask is_there = first(end - i);
      Doubles hidden = widen(select(is_there, 0.0F, std::numeric_limits<float>::infinity()));
      const auto add = [&](Extremes& axis, const simd::Buffer<double>& values)
                           HWY_ATTR { axis.add(load(&values[i]) + hidden, load(&values[i]) - hidden); };
      add(x, points.position.x);
      add(y, points.position.y);
      add(z, points.position.z);
      reach = max(keep(is_there, load(&points.reach[i])), reach);
    }
    *bounds++ = {{{x.low(), y.low(), z.low()}, {x.high(), y.high(), z.high()}}, highest(reach)};
  }
}

}  // namespace starling::space::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::space {

HWY_EXPORT(bound_chunks);

void Points::resize(std::uint32_t size) {
  count = size;
  position.resize(size);
  simd::resize_padded(size, reach);
}

void Points::measure() {
  std::vector<Bounds> bounds(chunk_count());
  HWY_DYNAMIC_DISPATCH(bound_chunks)(*this, bounds.data());
  whole = {};
  for (const Bounds& chunk : bounds) {
    whole.box.add(chunk.box);
    whole.reach = std::max(whole.reach, chunk.reach);
  }

  simd::resize_padded(7 * bounds.size(), chunks);
  for (std::size_t k = 0; k < bounds.size(); ++k) {
    const Vec3f centre = (bounds[k].box.centre() - whole.box.centre()).as<float>();
    const Vec3f half = (0.5 * bounds[k].box.sides()).as<float>();
    const std::array fields{centre.x, centre.y, centre.z, half.x, half.y, half.z, bounds[k].reach};
    for (std::size_t n = 0; n < fields.size(); ++n) chunks[n * bounds.size() + k] = fields[n];
  }
}

}  // namespace starling::space
#endif
