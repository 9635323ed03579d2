// The smoothing kernels of physics/hydro/kernel.hpp, with one distance in each lane.
#if defined(STARLING_SPH_KERNEL) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SPH_KERNEL
#undef STARLING_SPH_KERNEL
#else
#define STARLING_SPH_KERNEL
#endif

#include <algorithm>
#include <array>

#include "physics/hydro/kernel.hpp"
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

/// H^-(dimension + 1), which makes dW/dr of the slope.
HWY_INLINE Floats gradient_unit(int dimension, Floats inverse_support) {
  const Floats squared = inverse_support * inverse_support;
  return dimension == 3 ? squared * squared : (dimension == 2 ? squared * inverse_support : squared);
}

template <int exponent>
HWY_INLINE Floats power(Floats base) {
  if constexpr (exponent == 1) {
    return base;
  } else {
    const Floats half = power<exponent / 2>(base);
    return exponent % 2 == 0 ? half * half : half * half * base;
  }
}

/// Dehnen & Aly (2012), table 1, with every coefficient known to the compiler.
template <KernelName name, int dimension>
struct KernelFormula {
  static constexpr Kernel kernel = make_kernel(name, dimension);
  static constexpr auto exponent = static_cast<float>(kernel.power);

  template <std::size_t piece = 0>
  HWY_INLINE static Weight spline(Floats q) {
    constexpr float weight = kernel.pieces[piece].weight;
    const Floats base = max(kernel.pieces[piece].knot - q, 0.0F);
    const Floats lower = power<kernel.power - 1>(base);
    if constexpr (piece == 2 || kernel.pieces[std::min<std::size_t>(piece + 1, 2)].weight == 0) {
      return {(weight * base) * lower, (-exponent * weight) * lower};
    } else {
      auto [w, slope] = spline<piece + 1>(q);
      return {w + (weight * base) * lower, slope + (-exponent * weight) * lower};
    }
  }

  /// The slope has a factor q, so it is exactly 0 at the centre.
  HWY_INLINE static Weight wendland(Floats q) {
    constexpr float c1 = kernel.polynomial[1], c2 = kernel.polynomial[2], c3 = kernel.polynomial[3];
    constexpr float s1 = 2 * c2 - (exponent + 1) * c1, s2 = 3 * c3 - (exponent + 2) * c2,
                    s3 = -(exponent + 3) * c3;
    const Floats near = min(q, 1.0F), base = 1.0F - near;
    const Floats lower = power<kernel.power - 1>(base);
    const Floats rest = c3 != 0 ? c1 + near * (c2 + near * c3) : (c2 != 0 ? c1 + near * c2 : Floats(c1));
    const Floats slope = c3 != 0 ? s1 + near * (s2 + near * s3) : (c2 != 0 ? s1 + near * s2 : Floats(s1));
    return {lower * base * (1.0F + near * rest), lower * near * slope};
  }
};

/// The loops over pairs are compiled for each kernel.
template <KernelName name>
struct Shape {
  HWY_INLINE static int dimension(const Kernel& kernel) { return kernel.dimension; }

  HWY_INLINE static Weight at(const Kernel& kernel, Floats q) {
    using Formula = KernelFormula<name, 3>;
    if constexpr (Formula::kernel.polynomial[1] == 0) {
      auto [w, slope] = Formula::spline(q);
      return {w, keep(q > 0.0F, slope)};
    } else {
      return kernel.dimension == 1 ? KernelFormula<name, 1>::wendland(q) : Formula::wendland(q);
    }
  }
};

/// The one that most runs use is also compiled for three dimensions alone.
struct CubicSpline3D {
  HWY_INLINE static int dimension(const Kernel& /*kernel*/) { return 3; }

  HWY_INLINE static Weight at(const Kernel& /*kernel*/, Floats q) {
    const Floats outer = max(1.0F - q, 0.0F);
    const Floats inner = max(1.0F - 2.0F * q, 0.0F);
    const Floats outer2 = outer * outer;
    const Floats inner2 = inner * inner;
    return {outer2 * outer - 0.5F * inner2 * inner, 3.0F * (inner2 - outer2)};
  }
};

/// `Loop::of<Shape>` for the shape of this kernel.
template <class Loop>
auto instance_for(const Kernel& kernel) {
  using enum KernelName;
  if (kernel.name == cubic && kernel.dimension == 3) return &Loop::template of<CubicSpline3D>;
  constexpr std::array all{&Loop::template of<Shape<cubic>>,       &Loop::template of<Shape<quartic>>,
                           &Loop::template of<Shape<quintic>>,     &Loop::template of<Shape<wendland_c2>>,
                           &Loop::template of<Shape<wendland_c4>>, &Loop::template of<Shape<wendland_c6>>};
  return all.at(static_cast<std::size_t>(kernel.name));
}

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
