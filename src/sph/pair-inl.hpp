// What every loop over neighbours starts from: the separation of a pair, and the kernel.
#if defined(STARLING_SPH_PAIR) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SPH_PAIR
#undef STARLING_SPH_PAIR
#else
#define STARLING_SPH_PAIR
#endif

#include <limits>

#include "simd/memory-inl.hpp"
#include "sph/kernel.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

struct Kernel {
  Floats w, slope;  ///< w(q) and dw/dq. Both vanish from q = 1 on, so a list may hold more than is needed.
};

HWY_INLINE Kernel kernel(Floats q) {
  const Floats outer = max(1.0F - q, 0.0F);
  const Floats inner = max(1.0F - 2.0F * q, 0.0F);
  const Floats outer2 = outer * outer;
  const Floats inner2 = inner * inner;
  return {outer2 * outer - 0.5F * inner2 * inner, 3.0F * (inner2 - outer2)};
}

/// From neighbour j to particle i. At no distance the inverse is large but finite, and wherever it is used it
/// multiplies the kernel's slope, which is zero there.
struct Separation {
  Vectors offset;
  Floats distance, inverse;
};

HWY_INLINE Separation separation(const Vectors& i, const Vectors& j) {
  const Vectors offset = i - j;
  const Floats squared = dot(offset, offset);
  const Floats inverse = inverse_sqrt(max(squared, std::numeric_limits<float>::min()));
  return {offset, squared * inverse, inverse};
}

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
