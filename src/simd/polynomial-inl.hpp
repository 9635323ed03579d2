#if defined(STARLING_SIMD_POLYNOMIAL) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SIMD_POLYNOMIAL
#undef STARLING_SIMD_POLYNOMIAL
#else
#define STARLING_SIMD_POLYNOMIAL
#endif

#include <array>

#include "simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::simd::HWY_NAMESPACE {

/// A polynomial at `x`, times `scale`. Its terms go from the constant one up.
template <std::size_t terms>
HWY_INLINE Floats evaluate(const std::array<double, terms>& polynomial, Floats x, double scale = 1) {
  Floats sum = static_cast<float>(scale * polynomial.back());
#pragma GCC unroll 16
  for (std::size_t n = 2; n <= terms; ++n) sum = sum * x + static_cast<float>(scale * polynomial[terms - n]);
  return sum;
}

}  // namespace starling::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
