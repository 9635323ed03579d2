// Doubles in as many lanes as Floats has, for positions.
#if defined(STARLING_SIMD_DOUBLES) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SIMD_DOUBLES
#undef STARLING_SIMD_DOUBLES
#else
#define STARLING_SIMD_DOUBLES
#endif

#include <limits>

#include "simd/reals-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::simd::HWY_NAMESPACE {

struct Doubles {
  using Half = Lanes<double>;

  Half::V lower, upper;  ///< With one lane in all, they are equal.

  /// The lane at which `upper` starts.
  static constexpr std::size_t middle = width / 2;
};

HWY_INLINE Doubles widen(Floats a) {
  const Doubles::Half::Tag wide;
#if HWY_TARGET == HWY_SCALAR
  return {hn::PromoteTo(wide, a.raw), hn::PromoteTo(wide, a.raw)};
#else
  const hn::Half<FloatTag> half;
  return {hn::PromoteTo(wide, hn::LowerHalf(half, a.raw)), hn::PromoteTo(wide, hn::UpperHalf(half, a.raw))};
#endif
}

HWY_INLINE Doubles operator+(const Doubles& a, const Doubles& b) {
  return {a.lower + b.lower, a.upper + b.upper};
}
HWY_INLINE Doubles operator-(const Doubles& a, const Doubles& b) {
  return {a.lower - b.lower, a.upper - b.upper};
}
HWY_INLINE Doubles operator*(const Doubles& a, const Doubles& b) {
  return {a.lower * b.lower, a.upper * b.upper};
}

HWY_INLINE Doubles load(const double* from) {
  return {Doubles::Half::load(from), Doubles::Half::load(from + Doubles::middle)};
}

HWY_INLINE void store(const Doubles& value, double* to) {
  Doubles::Half::store(value.lower, to);
  Doubles::Half::store(value.upper, to + Doubles::middle);
}

/// A point in each lane.
struct Positions {
  Doubles x, y, z;
};

HWY_INLINE Positions widen(const Vectors& a) { return {widen(a.x), widen(a.y), widen(a.z)}; }

HWY_INLINE Positions operator+(const Positions& a, const Vectors& b) {
  return {a.x + widen(b.x), a.y + widen(b.y), a.z + widen(b.z)};
}

/// The least and the greatest of the values that it is shown, NaN aside.
class Extremes {
 public:
  HWY_INLINE Extremes() : low_(Half::all(infinity)), high_(Half::all(-infinity)) {}

  HWY_INLINE void add(const Doubles& low, const Doubles& high) {
    low_ = hn::Min(low.lower, hn::Min(low.upper, low_));
    high_ = hn::Max(high.lower, hn::Max(high.upper, high_));
  }

  [[nodiscard]] HWY_INLINE double low() const { return hn::GetLane(hn::MinOfLanes(Half::Tag{}, low_)); }
  [[nodiscard]] HWY_INLINE double high() const { return hn::GetLane(hn::MaxOfLanes(Half::Tag{}, high_)); }

 private:
  using Half = Doubles::Half;
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  Half::V low_, high_;
};

}  // namespace starling::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
