#include "sph/limiter.hpp"

#include <algorithm>

namespace starling::sph {

void Limiter::call(std::span<const std::uint32_t> offsets, std::size_t stride, const Vec3f& place,
                   float support, Bin bin) {
  asked_.resize(tile_.size() + 1, time::no_bin);
  const auto highest = static_cast<Bin>(bin + max_bin_gap);
  for (std::size_t n = 0; n < offsets.size(); n += stride) {
    const std::size_t k = offsets[n] / sizeof(simd::Quad);
    if (asked_[k] <= highest || !may_lag(static_cast<Bin>(records_.thermal[k].d), bin)) continue;
    const simd::Quad& other = records_.place[k];
    const Vec3f offset = place - Vec3f{other.a, other.b, other.c};
    if (dot(offset, offset) < support * support) asked_[k] = highest;
  }
}

void Limiter::post(Pass& pass) const {
  if (asked_.empty()) return;
  std::uint32_t k = 0;
  for (const auto& [source, end] : tile_.segments) {
    for (; k < end; ++k) {
      if (asked_[k] != time::no_bin)
        pass.wakes.push_back({pass.neighbours[source].cell, tile_.index[k], asked_[k]});
    }
  }
}

void merge_calls(std::vector<Wake>& wakes) {
  const auto target = [](const Wake& wake) {
    return std::uint64_t{wake.cell} << 32U | std::uint64_t{wake.index} << 8U;
  };
  std::ranges::sort(wakes, {}, [&](const Wake& wake) { return target(wake) | std::uint64_t{wake.bin}; });
  wakes.erase(std::ranges::unique(wakes, {}, target).begin(), wakes.end());
  wakes.shrink_to_fit();
}

}  // namespace starling::sph
