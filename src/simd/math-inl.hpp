// Elementary functions in lanes.
#if defined(STARLING_SIMD_MATH) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SIMD_MATH
#undef STARLING_SIMD_MATH
#else
#define STARLING_SIMD_MATH
#endif

#include <hwy/contrib/math/math-inl.h>

#include <limits>

#include "simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::simd::HWY_NAMESPACE {

/// It stays a normal number.
HWY_INLINE Floats exp(Floats x) { return hn::Exp(FloatTag{}, min(max(x, -85.0F), 85.0F).raw); }

/// Of at least the smallest normal number.
HWY_INLINE Floats log(Floats x) { return hn::Log(FloatTag{}, max(x, std::numeric_limits<float>::min()).raw); }

}  // namespace starling::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
