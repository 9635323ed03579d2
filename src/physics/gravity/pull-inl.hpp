// The law of one pair: Newton's or softened, and less the mesh's share.
#if defined(STARLING_GRAVITY_PULL) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_GRAVITY_PULL
#undef STARLING_GRAVITY_PULL
#else
#define STARLING_GRAVITY_PULL
#endif

#include "base/force_split.hpp"
#include "simd/polynomial-inl.hpp"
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

/// For twice the `inverse` distance, which may have been set to zero, and the `squared` one. Their unit is
/// the cut, at which the pull vanishes.
HWY_INLINE Pull less_mesh(Floats mass, Floats inverse, Floats squared) {
  constexpr auto potential = force_split::potential;
  constexpr auto force = force_split::force;
  const Mask is_in_range = squared < 1.0F;
  return {mass * keep(is_in_range, inverse - evaluate(potential, squared, 2)),
          mass * keep(is_in_range, inverse * inverse * inverse - evaluate(force, squared, 8))};
}

}  // namespace starling::gravity::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
