#include "simd/targets.hpp"

#include <hwy/targets.h>

namespace starling::simd {

const char* target_name() { return name_of(hwy::SupportedAndGeneratedTargets().front()); }

const char* name_of(std::int64_t target) { return target == HWY_AVX3 ? "AVX-512" : hwy::TargetName(target); }

void for_each_target(const std::function<void()>& work) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    work();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace starling::simd
