#include <numbers>

#include "galaxies/cooling/rates.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "galaxies/cooling/channels.cpp"
#include <hwy/foreach_target.h>

#include "simd/math-inl.hpp"
#include "simd/reals-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::galaxies::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

std::array<float, 2> sum_lanes(const Corners& corners, std::span<const float> first,
                               std::span<const float> second, bool are_logarithms) {
  Floats one = 0.0F, other = 0.0F;
  for (std::size_t k = 0; k < first.size(); k += width) {
    Floats value = 0.0F;
    for (const auto& [values, weight] : corners.all()) value += weight * load(values + k);
    if (are_logarithms) value = exp(std::numbers::ln10_v<float> * value);
    one += value * load(&first[k]);
    other += value * load(&second[k]);
  }
  return {Lanes<float>::sum(one.raw), Lanes<float>::sum(other.raw)};
}

}  // namespace starling::galaxies::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::galaxies {

HWY_EXPORT(sum_lanes);

std::array<float, 2> sum_channels(const Corners& corners, std::span<const float> first,
                                  std::span<const float> second, bool are_logarithms) {
  return HWY_DYNAMIC_DISPATCH(sum_lanes)(corners, first, second, are_logarithms);
}

}  // namespace starling::galaxies
#endif
