#pragma once

#include <functional>

namespace starling::simd {

/// The instruction set that the kernels use on this processor, such as "AVX2".
const char* target_name();

/// Runs `work` once for each instruction set that is compiled in and that this processor has.
void for_each_target(const std::function<void()>& work);

}  // namespace starling::simd
