// Lanes for code that runs in either precision.
#if defined(STARLING_SIMD_REALS) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SIMD_REALS
#undef STARLING_SIMD_REALS
#else
#define STARLING_SIMD_REALS
#endif

#include <type_traits>

#include "simd/memory-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::simd::HWY_NAMESPACE {

/// Calls body(i) for each i below `count`, in straight-line code, so that arrays indexed by i stay in
/// registers.
template <std::size_t count, std::size_t i = 0, class Body>
HWY_INLINE HWY_FLATTEN void unroll(const Body& body) {
  body(i);
  if constexpr (i + 1 < count) unroll<count, i + 1>(body);
}

template <class Real>
struct Lanes {
  using Tag = hn::CappedTag<Real, max_width>;
  using V = hn::Vec<Tag>;
  static constexpr std::size_t count = hn::MaxLanes(Tag{});

  /// The elements that transpose() takes from each row.
  static constexpr std::size_t block = HWY_TARGET == HWY_SCALAR ? 1 : 16 / sizeof(Real);

  HWY_INLINE static V all(Real value) { return hn::Set(Tag{}, value); }
  HWY_INLINE static V load(const Real* from) { return hn::LoadU(Tag{}, from); }
  HWY_INLINE static void store(V value, Real* to) { hn::StoreU(value, Tag{}, to); }
  HWY_INLINE static Real sum(V value) { return hn::GetLane(hn::SumOfLanes(Tag{}, value)); }

  /// Of four vectors, for little more than the price of one.
  HWY_INLINE static std::array<Real, 4> sums(const std::array<V, 4>& v) {
#if HWY_TARGET == HWY_SCALAR
    return {sum(v[0]), sum(v[1]), sum(v[2]), sum(v[3])};
#else
    std::array<Real, 4> totals;
    if constexpr (block == 2) {
      store_folded(Tag{}, add_pairs(v[0], v[1]), &totals[0]);
      store_folded(Tag{}, add_pairs(v[2], v[3]), &totals[2]);
    } else {
      store_folded(Tag{}, add_pairs(add_pairs(v[0], v[2]), add_pairs(v[1], v[3])), totals.data());
    }
    return totals;
#endif
  }

  HWY_INLINE static V first(std::size_t lanes, V value) {
    return hn::IfThenElseZero(hn::FirstN(Tag{}, lanes < count ? lanes : count), value);
  }

  /// Doubles less an origin, rounded only after the subtraction.
  HWY_INLINE static V relative(const double* from, double origin) {
    if constexpr (std::is_same_v<Real, float>) {
      return load_relative(from, origin).raw;
    } else {
      return load(from) - all(origin);
    }
  }

  /// 1 / sqrt(a), for `a` within the range of a float. The processor's estimate is off by up to 4e-4, and
  /// each of the `terms` of a series gains three digits more.
  template <int terms>
  HWY_INLINE static V inverse_root(V a) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
    V rough;
    if constexpr (std::is_same_v<Real, float>) {
      rough = hn::ApproximateReciprocalSqrt(a);
    } else {
#if HWY_TARGET <= HWY_AVX3
      rough.raw = _mm512_rsqrt14_pd(a.raw);  // Highway has it only for floats.
#else
      rough = hn::PromoteTo(Tag{}, hn::ApproximateReciprocalSqrt(hn::DemoteTo(hn::Rebind<float, Tag>{}, a)));
#endif
    }
    if constexpr (terms == 0) {
      return rough;
    } else {
      constexpr std::array<Real, 4> series{1.0 / 2, 3.0 / 8, 5.0 / 16, 35.0 / 128};
      const V error = hn::NegMulAdd(a * rough, rough, all(1));
      V factor = all(series[terms - 1]);
      for (int n = terms - 1; n-- > 0;) factor = hn::MulAdd(factor, error, all(series[n]));
      return hn::MulAdd(rough * factor, error, rough);
    }
#else
    return all(1) / hn::Sqrt(a);
#endif
  }

  /// Lane i of out[j] becomes rows[i][at + j], for j below `block`.
  HWY_INLINE static void transpose(const Real* const* rows, std::size_t at, V* out) {
#if HWY_TARGET == HWY_SCALAR
    *out = load(*rows + at);
#else
    const Tag tag;
    const V row0 = side_by_side(tag, rows, at);
    const V row1 = side_by_side(tag, rows + 1, at);
    if constexpr (block == 2) {
      out[0] = hn::InterleaveLower(tag, row0, row1);
      out[1] = hn::InterleaveUpper(tag, row0, row1);
    } else {
      const V row2 = side_by_side(tag, rows + 2, at);
      const V row3 = side_by_side(tag, rows + 3, at);
      const V ab02 = hn::InterleaveLower(tag, row0, row2), ab13 = hn::InterleaveLower(tag, row1, row3);
      const V cd02 = hn::InterleaveUpper(tag, row0, row2), cd13 = hn::InterleaveUpper(tag, row1, row3);
      out[0] = hn::InterleaveLower(tag, ab02, ab13);
      out[1] = hn::InterleaveUpper(tag, ab02, ab13);
      out[2] = hn::InterleaveLower(tag, cd02, cd13);
      out[3] = hn::InterleaveUpper(tag, cd02, cd13);
    }
#endif
  }

 private:
#if HWY_TARGET != HWY_SCALAR
  /// Interleaves two vectors, adding the halves of each of their blocks.
  HWY_INLINE static V add_pairs(V a, V b) {
    return hn::InterleaveLower(Tag{}, a, b) + hn::InterleaveUpper(Tag{}, a, b);
  }

  /// Stores the sum of the blocks.
  template <class Part>
  HWY_INLINE static void store_folded(Part part, hn::Vec<Part> value, Real* to) {
    if constexpr (hn::MaxLanes(Part{}) == block) {
      hn::StoreU(value, part, to);
    } else {
      const hn::Half<Part> half;
      store_folded(half, hn::LowerHalf(half, value) + hn::UpperHalf(half, value), to);
    }
  }

  /// A block of every `block`-th row.
  template <class Part>
  HWY_INLINE static hn::Vec<Part> side_by_side(Part part, const Real* const* rows, std::size_t at) {
    constexpr std::size_t lanes = hn::MaxLanes(Part{});
    if constexpr (lanes == block) {
      return hn::LoadU(part, *rows + at);
    } else {
      const hn::Half<Part> half;
      return hn::Combine(part, side_by_side(half, rows + lanes / 2, at), side_by_side(half, rows, at));
    }
  }
#endif
};

}  // namespace starling::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
