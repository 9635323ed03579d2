#include "physics/hydro/limiter.hpp"

#include <algorithm>

namespace starling::sph {

void Limiter::post(HydroWork& work) const {
  if (asked_.empty()) return;
  std::uint32_t k = 0;
  for (const auto& [source, end] : tile_.segments) {
    for (; k < end; ++k) {
      if (asked_[k] != time::no_bin)
        work.wakes.push_back({work.neighbours[source].cell, tile_.index[k], asked_[k]});
    }
  }
}

void merge_wake_ups(std::vector<WakeUp>& wakes) {
  const auto target = [](const WakeUp& wake) {
    return std::uint64_t{wake.cell} << 32U | std::uint64_t{wake.index} << 8U;
  };
  std::ranges::sort(wakes, {}, [&](const WakeUp& wake) { return target(wake) | std::uint64_t{wake.bin}; });
  wakes.erase(std::ranges::unique(wakes, {}, target).begin(), wakes.end());
  wakes.shrink_to_fit();
}

}  // namespace starling::sph
