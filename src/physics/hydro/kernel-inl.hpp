// The smoothing kernels of base/kernel.hpp, with one distance in each lane.
#if defined(STARLING_SPH_KERNEL) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SPH_KERNEL
#undef STARLING_SPH_KERNEL
#else
#define STARLING_SPH_KERNEL
#endif

#include "base/kernel.hpp"
#include "simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

HWY_INLINE Floats to_dimension(const Kernel& kernel, Floats length) {
  return kernel.dimension == 3 ? length * length * length
                               : (kernel.dimension == 2 ? length * length : length);
}

struct Weight {
  Floats w, slope;  ///< w(q) and dw/dq. Both vanish from q = 1 on, so a list may hold more than is needed.
};

/// Loops are compiled twice: for the cubic spline in 3D, which most runs use, and for any kernel.
struct CubicSpline {
  static constexpr bool describes(const Kernel& kernel) {
    return kernel.name == KernelName::cubic && kernel.dimension == 3;
  }

  HWY_INLINE static Weight at(const Kernel& /*kernel*/, Floats q) {
    const Floats outer = max(1.0F - q, 0.0F);
    const Floats inner = max(1.0F - 2.0F * q, 0.0F);
    const Floats outer2 = outer * outer;
    const Floats inner2 = inner * inner;
    return {outer2 * outer - 0.5F * inner2 * inner, 3.0F * (inner2 - outer2)};
  }

  /// H^-(dimension + 1), which makes dW/dr of the slope.
  HWY_INLINE static Floats gradient_unit(const Kernel& /*kernel*/, Floats inverse_support) {
    const Floats squared = inverse_support * inverse_support;
    return squared * squared;
  }
};

struct AnyKernel {
  HWY_INLINE static Weight at(const Kernel& kernel, Floats q) {
    Floats pieces = 0.0F, pieces_slope = 0.0F;
    for (const auto& [knot, weight] : kernel.pieces) {
      if (weight == 0) break;
      const Floats base = max(knot - q, 0.0F);
      Floats lower_power = weight;
      for (int n = 1; n < kernel.power; ++n) lower_power *= base;
      pieces += lower_power * base;
      pieces_slope -= static_cast<float>(kernel.power) * lower_power;
    }
    const auto& [c0, c1, c2, c3] = kernel.polynomial;
    const Floats near = min(q, 1.0F);
    const Floats polynomial = c0 + near * (c1 + near * (c2 + near * c3));
    const Floats polynomial_slope = c1 + near * (2 * c2 + near * (3 * c3));
    return {pieces * polynomial, keep(q > 0.0F, pieces_slope * polynomial + pieces * polynomial_slope)};
  }

  HWY_INLINE static Floats gradient_unit(const Kernel& kernel, Floats inverse_support) {
    return inverse_support * to_dimension(kernel, inverse_support);
  }
};

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
