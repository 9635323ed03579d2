// The law of one pair: Newton's or softened, and less the mesh's share.
#if defined(STARLING_GRAVITY_PULL) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_GRAVITY_PULL
#undef STARLING_GRAVITY_PULL
#else
#define STARLING_GRAVITY_PULL
#endif

#include <array>

#include "physics/gravity/mesh_share.hpp"
#include "simd/reals-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::gravity::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

/// What stands in for m (2 / r) and m (2 / r)^3. The twos spare each pair a multiplication.
struct Pull {
  Floats potential, force;
};

/// How 1 / r is found. A rough one spares a pair a quarter of its multiplications.
enum class Root : std::uint8_t { exact, rough };

/// The most by which a rough root can miss a pair's force, relatively.
constexpr float roughness = 3 * (width == simd::max_width ? 0x1p-14F : 0x1.8p-12F);

template <Root root>
HWY_INLINE Floats twice_inverse(Floats squared) {
  return root == Root::exact ? twice_inverse_sqrt(squared)
                             : rough_inverse_sqrt(squared) + rough_inverse_sqrt(squared);
}

/// For twice the `inverse` distance.
HWY_INLINE Pull pull_of(Floats mass, Floats inverse) {
  const Floats potential = mass * inverse;
  return {potential, potential * (inverse * inverse)};
}

template <Root root = Root::exact>
HWY_INLINE Pull newton(Floats mass, Floats squared) {
  return pull_of(mass, twice_inverse<root>(squared));
}

/// Within a Wendland C2 kernel of unit mass and support, at the square `q2` of the distance.
HWY_INLINE Pull within_kernel(Floats q2) {
  const Floats q = sqrt(q2);
  return {3.0F - q2 * (7.0F + q2 * (-21.0F + q * (28.0F + q * (-15.0F + 3.0F * q)))),
          14.0F + q2 * (-84.0F + q * (140.0F + q * (-90.0F + 21.0F * q)))};
}

/// For a mass spread out as such a kernel of the given support.
HWY_INLINE Pull softened(Floats mass, Floats squared, Floats support) {
  const Floats inverse = 2.0F / support;
  const Floats q2 = (0.25F * squared) * inverse * inverse;
  auto [potential, force] = within_kernel(q2);
  Pull outside = newton(mass, squared);
  const Floats unit = mass * inverse;
  return {select(q2 < 1.0F, unit * potential, outside.potential),
          select(q2 < 1.0F, unit * inverse * inverse * force, outside.force)};
}

/// Horner's rule at several places side by side, which share the loads of its terms.
template <std::size_t terms, std::size_t together>
HWY_INLINE std::array<Floats, together> evaluate(const std::array<float, terms>& polynomial,
                                                 const std::array<Floats, together>& at) {
  std::array<Floats, together> sums;
  sums.fill(polynomial.back());
#pragma GCC unroll 16
  for (std::size_t n = 2; n <= terms; ++n) {
    const Floats term = polynomial[terms - n];
    unroll<together>([&](std::size_t k) HWY_ATTR { sums[k] = sums[k] * at[k] + term; });
  }
  return sums;
}

/// How far apart some pairs may be, which decides how the mesh's share is taken off.
enum class Span : std::uint8_t { no_mesh, inner, whole };

/// Of a unit mass.
template <std::size_t together>
struct MeshPulls {
  std::array<Floats, together> potential, force;
};

template <Span span, std::size_t together>
HWY_INLINE MeshPulls<together> mesh_pulls(const MeshShare& mesh,
                                          const std::array<Floats, together>& squared) {
  if constexpr (span == Span::inner)
    return {evaluate(mesh.inner.potential, squared), evaluate(mesh.inner.force, squared)};
  if constexpr (span == Span::whole)
    return {evaluate(mesh.whole.potential, squared), evaluate(mesh.whole.force, squared)};
  return {};
}

/// Far beyond the cut, the mesh's pull may be infinite.
template <Span span>
HWY_INLINE Pull less_mesh(const Pull& whole, Floats mass, const Pull& mesh, Floats squared) {
  if constexpr (span == Span::no_mesh) return whole;
  Pull rest{whole.potential - mass * mesh.potential, whole.force - mass * mesh.force};
  if constexpr (span == Span::inner) return rest;
  return {keep(squared < 1.0F, rest.potential), keep(squared < 1.0F, rest.force)};
}

}  // namespace starling::gravity::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
