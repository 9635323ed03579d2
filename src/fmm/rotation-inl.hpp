// Turning an expansion in each lane so that the lane's own direction lies along z, and back (Dehnen 2014).
// A turn about z is cheap. Swapping x and z between two of them reaches any direction, with matrices that are
// the same in all lanes.
#if defined(STARLING_FMM_ROTATION) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_FMM_ROTATION
#undef STARLING_FMM_ROTATION
#else
#define STARLING_FMM_ROTATION
#endif

#include <algorithm>
#include <utility>

#include "fmm/series_tables.hpp"
#include "simd/reals-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::fmm::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

/// Vectors that lie a `step` apart.
template <class V>
struct Strided {
  V* start;
  std::ptrdiff_t step;
};

/// A matrix that is stored by columns, a `stride` apart, times a column of vectors.
template <class Real>
struct Multiply {
  using L = Lanes<Real>;
  using V = typename L::V;

  template <int rows>
  HWY_INLINE static void fixed(const Real* matrix, int stride, int columns, Strided<const V> in,
                               Strided<V> out) {
    std::array<V, rows> sums;
#pragma GCC unroll 16
    for (int r = 0; r < rows; ++r) sums[r] = L::all(matrix[r]) * *in.start;
    for (int c = 1; c < columns; ++c) {
      matrix += stride;
      const V term = *(in.start += in.step);
#pragma GCC unroll 16
      for (int r = 0; r < rows; ++r) sums[r] = hn::MulAdd(L::all(matrix[r]), term, sums[r]);
    }
#pragma GCC unroll 16
    for (int r = 0; r < rows; ++r) out.start[r * out.step] = sums[r];
  }

  /// As many rows at a time as there are registers for.
  HWY_INLINE static void any(const Real* matrix, int stride, int rows, int columns, Strided<const V> in,
                             Strided<V> out) {
    static constexpr auto instances = list(std::make_integer_sequence<int, most_rows>());
    for (int parts = (rows + most_rows - 1) / most_rows; parts > 0; --parts) {
      const int now = parts == 1 ? rows : rows / parts;
      instances[now - 1](matrix, stride, columns, in, out);
      matrix += now;
      out.start += now * out.step;
      rows -= now;
    }
  }

 private:
  static constexpr int most_rows = 14;

  template <int rows>
  static void apart(const Real* matrix, int stride, int columns, Strided<const V> in, Strided<V> out) {
    fixed<rows>(matrix, stride, columns, in, out);
  }
  template <int... i>
  static constexpr auto list(std::integer_sequence<int, i...> /*unused*/) {
    return std::array{&apart<i + 1>...};
  }
};

/// Degrees are passed by the place of their term m = 0.
template <class Real>
class Rotation {
 public:
  using L = Lanes<Real>;
  using V = typename L::V;

  explicit Rotation(const SeriesTables<Real>& tables) : tables_(tables) {}

  /// Sets the directions, and returns their lengths. One of no length counts as z.
  HWY_INLINE V aim(V x, V y, V z, int order) {
    const V tiny = L::all(static_cast<Real>(1e-18));
    const V flat = hn::Sqrt(x * x + y * y);
    const V length = hn::Sqrt(x * x + y * y + z * z);
    first_.raise(hn::Gt(flat, tiny), y, x, flat, order);
    second_.raise(hn::Gt(length, tiny), z, hn::Neg(flat), length, order);
    return length;
  }

  /// out = factor times the degree, turned onto z.
  HWY_INLINE void forth(int n, V factor, const V* in, V* out) const { turn<false>(n, factor, in, out); }

  /// out += factor times the degree, turned back.
  HWY_INLINE void back(int n, V factor, const V* in, V* out) const { turn<true>(n, factor, in, out); }

 private:
  /// Degrees below this have code of their own, without loops.
  static constexpr int unrolled = 9;

  /// exp(i m angle).
  struct Phases {
    std::array<V, most_order + 1> cos, sin;

    HWY_INLINE void raise(hn::Mask<typename L::Tag> valid, V real, V imaginary, V size, int order) {
      const V inverse = L::all(1) / size;
      V c = cos[1] = hn::IfThenElse(valid, real * inverse, L::all(1));
      V s = sin[1] = hn::IfThenElseZero(valid, imaginary * inverse);
      for (int m = 2; m <= order; ++m) {
        cos[m] = c * cos[1] - s * sin[1];
        sin[m] = s = s * cos[1] + c * sin[1];
        c = cos[m];
      }
    }

    template <bool backwards>
    HWY_INLINE void spin(int m, V& real, V& imaginary) const {
      const V before = real;
      real = backwards ? real * cos[m] + imaginary * sin[m] : real * cos[m] - imaginary * sin[m];
      imaginary = backwards ? imaginary * cos[m] - before * sin[m] : imaginary * cos[m] + before * sin[m];
    }
  };

  template <int n, int b = 0>
  HWY_INLINE static void swap_fixed(const Real* matrix, const V* in, V* out) {
    if constexpr (b < 4) {
      constexpr SwapBlock block = swap_blocks(n)[b];
      if constexpr (block.rows > 0) {
        Multiply<Real>::template fixed<block.rows>(
            matrix, block.rows, block.columns, {in + block.from, block.step}, {out + block.to, block.step});
      }
      swap_fixed<n, b + 1>(matrix + block.rows * block.columns, in, out);
    }
  }

  template <int fixed>
  HWY_INLINE void swap(int n, const V* in, V* out) const {
    const Real* matrix = tables_.swaps[n].data();
    if constexpr (fixed < unrolled) {
      swap_fixed<fixed>(matrix, in, out);
    } else {
      for (const auto [to, rows, from, columns, step] : swap_blocks(n)) {
        Multiply<Real>::any(matrix, rows, rows, columns, {in + from, step}, {out + to, step});
        matrix += rows * columns;
      }
    }
  }

  template <bool backwards, int fixed>
  static void turn_degree(const Rotation& self, int degree, V factor, const V* in, V* out) {
    constexpr int most = fixed < unrolled ? fixed : most_order;
    const int n = fixed < unrolled ? fixed : degree;
    std::array<V, 2 * most + 1> outer_terms, inner_terms;
    V* const outer = &outer_terms[most];
    V* const inner = &inner_terms[most];
    if constexpr (!backwards) {
      outer[0] = factor * in[0];
      for (int m = 1; m <= n; ++m) {
        outer[m] = factor * in[m];
        outer[-m] = factor * in[-m];
        self.first_.template spin<false>(m, outer[m], outer[-m]);
      }
    }
    self.swap<fixed>(n, backwards ? in : outer, inner);
    for (int m = 1; m <= n; ++m) self.second_.template spin<backwards>(m, inner[m], inner[-m]);
    self.swap<fixed>(n, inner, backwards ? outer : out);
    if constexpr (backwards) {
      out[0] = hn::MulAdd(factor, outer[0], out[0]);
      for (int m = 1; m <= n; ++m) {
        V real = outer[m], imaginary = outer[-m];
        self.first_.template spin<true>(m, real, imaginary);
        out[m] = hn::MulAdd(factor, real, out[m]);
        out[-m] = hn::MulAdd(factor, imaginary, out[-m]);
      }
    }
  }

  template <bool backwards, int... n>
  static constexpr auto list(std::integer_sequence<int, n...> /*unused*/) {
    return std::array{&turn_degree<backwards, n>...};
  }

  template <bool backwards>
  HWY_INLINE void turn(int n, V factor, const V* in, V* out) const {
    static constexpr auto instances = list<backwards>(std::make_integer_sequence<int, unrolled + 1>());
    instances[std::min(n, unrolled)](*this, n, factor, in, out);
  }

  const SeriesTables<Real>& tables_;
  Phases first_, second_;
};

}  // namespace starling::fmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
