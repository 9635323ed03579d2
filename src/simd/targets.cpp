#include "simd/targets.hpp"

#include <hwy/targets.h>

namespace starling::simd {

const char* target_name() { return hwy::TargetName(hwy::SupportedAndGeneratedTargets().front()); }

void for_each_target(const std::function<void()>& work) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    work();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace starling::simd
