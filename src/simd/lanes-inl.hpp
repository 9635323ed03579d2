// Vectors of floats with the arithmetic of a float, so that a formula is written once for both.
// Like every "-inl" header, it is compiled once for each instruction set.
#if defined(STARLING_SIMD_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SIMD_LANES
#undef STARLING_SIMD_LANES
#else
#define STARLING_SIMD_LANES
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#include "base/vec3.hpp"
#include "simd/buffer.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using FloatTag = hn::CappedTag<float, max_width>;
using IndexTag = hn::RebindToUnsigned<FloatTag>;
using Mask = hn::Mask<FloatTag>;
using Indices = hn::Vec<IndexTag>;

inline constexpr std::uint32_t width = hn::MaxLanes(FloatTag{});

struct Floats {
  hn::Vec<FloatTag> raw;

  Floats() = default;
  HWY_INLINE Floats(hn::Vec<FloatTag> lanes) : raw(lanes) {}
  HWY_INLINE Floats(float value) : raw(hn::Set(FloatTag{}, value)) {}
};

HWY_INLINE Floats operator+(Floats a, Floats b) { return hn::Add(a.raw, b.raw); }
HWY_INLINE Floats operator-(Floats a, Floats b) { return hn::Sub(a.raw, b.raw); }
HWY_INLINE Floats operator*(Floats a, Floats b) { return hn::Mul(a.raw, b.raw); }
HWY_INLINE Floats operator/(Floats a, Floats b) { return hn::Div(a.raw, b.raw); }
HWY_INLINE Floats& operator+=(Floats& a, Floats b) { return a = a + b; }
HWY_INLINE Floats& operator-=(Floats& a, Floats b) { return a = a - b; }
HWY_INLINE Floats& operator*=(Floats& a, Floats b) { return a = a * b; }
HWY_INLINE Mask operator<(Floats a, Floats b) { return hn::Lt(a.raw, b.raw); }
HWY_INLINE Mask operator>(Floats a, Floats b) { return hn::Gt(a.raw, b.raw); }

HWY_INLINE Floats min(Floats a, Floats b) { return hn::Min(a.raw, b.raw); }
HWY_INLINE Floats max(Floats a, Floats b) { return hn::Max(a.raw, b.raw); }
HWY_INLINE Floats abs(Floats a) { return hn::Abs(a.raw); }
HWY_INLINE Floats round(Floats a) { return hn::Round(a.raw); }
HWY_INLINE Floats sqrt(Floats a) { return hn::Sqrt(a.raw); }

/// 2 / sqrt(a) for a > 0, within a few units of the last place.
HWY_INLINE Floats twice_inverse_sqrt(Floats a) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  const Floats rough = hn::ApproximateReciprocalSqrt(a.raw);
  return rough * (3.0F - (a * rough) * rough);
#else
  return 2.0F / sqrt(a);  // Elsewhere the estimate is too rough for one Newton step.
#endif
}

/// The processor's estimate of 1 / sqrt(a). With vectors of `max_width` it is good to 14 bits.
HWY_INLINE Floats rough_inverse_sqrt(Floats a) { return hn::ApproximateReciprocalSqrt(a.raw); }

HWY_INLINE Floats inverse_sqrt(Floats a) { return 0.5F * twice_inverse_sqrt(a); }

HWY_INLINE Mask both(Mask a, Mask b) { return hn::And(a, b); }
HWY_INLINE Mask either(Mask a, Mask b) { return hn::Or(a, b); }
HWY_INLINE Mask except(Mask a, Mask b) { return hn::AndNot(b, a); }
HWY_INLINE bool any(Mask mask) { return !hn::AllFalse(FloatTag{}, mask); }
HWY_INLINE Mask first(std::size_t count) { return hn::FirstN(FloatTag{}, count < width ? count : width); }
HWY_INLINE Floats select(Mask mask, Floats yes, Floats no) { return hn::IfThenElse(mask, yes.raw, no.raw); }
HWY_INLINE Floats keep(Mask mask, Floats value) { return hn::IfThenElseZero(mask, value.raw); }

/// Unlike max(), it keeps a NaN on every processor.
HWY_INLINE Floats at_least(Floats value, Floats floor) { return select(value < floor, floor, value); }

HWY_INLINE float sum(Floats a) { return hn::GetLane(hn::SumOfLanes(FloatTag{}, a.raw)); }
HWY_INLINE float lowest(Floats a) { return hn::GetLane(hn::MinOfLanes(FloatTag{}, a.raw)); }
HWY_INLINE float highest(Floats a) { return hn::GetLane(hn::MaxOfLanes(FloatTag{}, a.raw)); }

/// A point or direction in each lane. Do not declare a local struct of several vectors `const`: GCC 12 then
/// keeps it on the stack and copies it in halves, which doubles the time of a loop.
struct Vectors {
  Floats x, y, z;
};

HWY_INLINE Vectors spread(const Vec3f& v) { return {v.x, v.y, v.z}; }
HWY_INLINE Vectors operator+(const Vectors& a, const Vectors& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
HWY_INLINE Vectors operator-(const Vectors& a, const Vectors& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
HWY_INLINE Vectors operator*(Floats s, const Vectors& a) { return {s * a.x, s * a.y, s * a.z}; }
HWY_INLINE Vectors& operator+=(Vectors& a, const Vectors& b) { return a = a + b; }
HWY_INLINE Vectors& operator-=(Vectors& a, const Vectors& b) { return a = a - b; }
HWY_INLINE Floats dot(const Vectors& a, const Vectors& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
HWY_INLINE Vectors cross(const Vectors& a, const Vectors& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
HWY_INLINE Vec3f sum(const Vectors& a) { return {sum(a.x), sum(a.y), sum(a.z)}; }

/// The squared distance from `offset` to the box of half-sides `half` about the origin.
HWY_INLINE Floats squared_distance_to_box(const Vectors& offset, const Vectors& half) {
  Vectors gap{max(abs(offset.x) - half.x, 0.0F), max(abs(offset.y) - half.y, 0.0F),
              max(abs(offset.z) - half.z, 0.0F)};
  return dot(gap, gap);
}

}  // namespace starling::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
