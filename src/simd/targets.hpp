#pragma once

#include <cstdint>
#include <functional>

namespace starling::simd {

/// The instruction set that the kernels use on this processor, such as "AVX2".
const char* target_name();

/// Of one of Highway's targets, as users know it.
const char* name_of(std::int64_t target);

/// Runs `work` once for each instruction set that is compiled in and that this processor has.
void for_each_target(const std::function<void()>& work);

}  // namespace starling::simd
