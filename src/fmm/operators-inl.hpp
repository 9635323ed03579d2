// The operators of the FMM, on floats or with one interaction in each lane. Lengths are in units of a node's
// own scale, so that no power of one overflows.
#if defined(STARLING_FMM_OPERATORS) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_FMM_OPERATORS
#undef STARLING_FMM_OPERATORS
#else
#define STARLING_FMM_OPERATORS
#endif

#include <hwy/contrib/math/math-inl.h>

#include <numbers>
#include <utility>

#include "base/force_split.hpp"
#include "fmm/expansion.hpp"
#include "simd/polynomial-inl.hpp"
#include "simd/reals-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::fmm::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

template <class V, std::size_t size>
HWY_INLINE void set_zero(std::array<V, size>& terms) {
#pragma GCC unroll 128
  for (std::size_t i = 0; i < size; ++i) terms[i] = 0.0F;
}

/// Adds up the lanes of each term.
template <std::size_t size>
HWY_INLINE void add_sums(const std::array<Floats, size>& terms, std::array<float, size>& totals) {
#pragma GCC unroll 32
  for (std::size_t t = 0; t + 4 <= size; t += 4) {
    const auto four =
        Lanes<float>::sums({terms[t].raw, terms[t + 1].raw, terms[t + 2].raw, terms[t + 3].raw});
    for (std::size_t k = 0; k < 4; ++k) totals[t + k] += four[k];
  }
  for (std::size_t t = size / 4 * 4; t < size; ++t) totals[t] += sum(terms[t]);
}

/// Every kind of harmonic follows, with its own factors,
///   H_m^m = diagonal (x + iy) H_(m-1)^(m-1)   and   H_n^m = first z H_(n-1)^m - second r2 H_(n-2)^m.
struct Recurrence {
  float diagonal, first, second;
};

HWY_INLINE Recurrence recurrence(Norm norm, int n, int m) {
  const auto odd = static_cast<float>(2 * n - 1);
  const auto above = static_cast<float>(n * n - m * m);
  const auto below = static_cast<float>((n - 1) * (n - 1) - m * m);
  if (norm == Norm::regular) return {0.5F / static_cast<float>(n), odd / above, 1 / above};
  return norm == Norm::singular ? Recurrence{odd, odd, below} : Recurrence{1, 1, below / (odd * (odd - 2))};
}

template <int order, Norm norm, class V, class Point>
HWY_INLINE Expansion<V, order> harmonics(V h00, const Point& p, V r2) {
  Expansion<V, order> h;
  h[0] = h00;
#pragma GCC unroll 16
  for (int n = 1; n <= order; ++n) {
#pragma GCC unroll 16
    for (int m = 1 - order; m < order; ++m) {
      if (m <= -n || m >= n) continue;
      V next = (recurrence(norm, n, m).first * p.z) * h[real_part(n - 1, m)];
      if (m > 1 - n && m < n - 1) next -= (recurrence(norm, n, m).second * r2) * h[real_part(n - 2, m)];
      h[real_part(n, m)] = next;
    }
    const float diagonal = recurrence(norm, n, 0).diagonal;
    const V x = diagonal * p.x;
    const V y = diagonal * p.y;
    const V real = h[real_part(n - 1, n - 1)];
    const V imaginary = h[imaginary_part(n - 1, n - 1)];
    h[real_part(n, n)] = n == 1 ? x * real : x * real - y * imaginary;
    h[imaginary_part(n, n)] = n == 1 ? y * real : y * real + x * imaginary;
  }
  return h;
}

/// weight R(p): P2M, for a mass at p.
template <int order, class V, class Point>
HWY_INLINE Expansion<V, order> regular(V weight, const Point& p) {
  return harmonics<order, Norm::regular>(weight, p, dot(p, p));
}

/// S on the unit sphere.
template <int order>
HWY_INLINE Expansion<Floats, order> singular(const Vectors& direction) {
  return harmonics<order, Norm::singular>(Floats(1.0F), direction, Floats(1.0F));
}

template <Product p, class Out, class Left, class Right>
HWY_INLINE void add_product(Out* out, const Left* a, const Right* b) {
  if constexpr (p.negative) {
    out[p.to] -= a[p.left] * b[p.right];
  } else {
    out[p.to] += a[p.left] * b[p.right];
  }
}

template <const auto& products, class Out, class Left, class Right, std::size_t... i>
HWY_INLINE void add_each(Out* out, const Left* a, const Right* b, std::index_sequence<i...> /*unused*/) {
  [[maybe_unused]] const std::array<int, sizeof...(i)> in_order{
      (add_product<products.list[i]>(out, a, b), 0)...};
}

/// Straight-line code for a list of products.
template <const auto& products, class Out, class Left, class Right>
HWY_INLINE void add_products(Out& out, const Left& a, const Right& b) {
  add_each<products>(out.data(), a.data(), b.data(), std::make_index_sequence<products.count>());
}

template <int order, class V>
HWY_INLINE void scale_degree(Expansion<V, order>& terms, int n, V factor) {
#pragma GCC unroll 32
  for (int m = -order; m <= order; ++m) {
    if (m >= -n && m <= n) terms[real_part(n, m)] *= factor;
  }
}

/// Multiplies the terms of degree n by first ratio^n.
template <int order, class V>
HWY_INLINE void scale_by_degree(Expansion<V, order>& terms, V first, V ratio) {
  V factor = first;
#pragma GCC unroll 16
  for (int n = 0; n <= order; ++n) {
    scale_degree<order>(terms, n, factor);
    factor *= ratio;
  }
}

template <int out_order, int left_order, int order, bool with_dipole>
inline constexpr auto contraction_of = contraction<out_order, left_order, order, with_dipole>();
template <int order>
inline constexpr auto convolution_of = convolution<order>();

/// M2M. `offset` leads from the parent to the child, in the parent's scale; `ratio` is child over parent.
template <int order>
HWY_NOINLINE void add_child(Expansion<float, order>& parent, Expansion<float, order> child,
                            const Vec3f& offset, float ratio) {
  scale_by_degree<order>(child, 1.0F, ratio);
  add_products<convolution_of<order>>(parent, regular<order>(1.0F, offset), child);
}

/// By degree, the traceless derivatives of the tree's share of 1 / r over those of the whole. The unit of `r`
/// is the cut.
template <int order>
HWY_INLINE std::array<Floats, order + 1> truncation_factors(Floats r) {
  constexpr auto& force = force_split::force;
  const Mask within = r < 1.0F;
  const Floats r2 = r * r, r3 = r * r2;
  const std::array<Floats, 4> mesh{r * evaluate(force_split::potential, r2), r3 * evaluate(force, r2),
                                   r3 * r2 * evaluate(std::array{force[1], 2 * force[2]}, r2, -2.0 / 3),
                                   r3 * r2 * r2 * static_cast<float>(8.0 / 15 * force[2])};
  std::array<Floats, order + 1> factors;
#pragma GCC unroll 16
  for (std::size_t n = 0; n <= order; ++n) factors[n] = keep(within, n < mesh.size() ? 1.0F - mesh[n] : 1.0F);
  return factors;
}

template <int order>
HWY_INLINE void truncate(Expansion<Floats, order>& harmonics, Floats r) {
  auto factors = truncation_factors<order>(r);
#pragma GCC unroll 16
  for (int n = 0; n <= order; ++n) scale_degree<order>(harmonics, n, factors[n]);
}

template <int n, int source_order, int order>
inline constexpr auto translation_of = contraction_of<order, source_order, order, false>.of_degree(n);

/// M2L, given the singular harmonics of the offset from the source to the target. It adds the terms of degree
/// n, times `factor`, and goes on to the next degree with `ratio` times that. A call for each keeps the
/// compiler from holding on to more values than there are registers.
template <int source_order, int order, int n = 0>
HWY_NOINLINE void translate(const Expansion<Floats, source_order>& moments,
                            const Expansion<Floats, order>& harmonics, Floats factor, Floats ratio,
                            Expansion<Floats, order>& sums) {
  Expansion<Floats, n> terms;
  set_zero(terms);
  add_products<translation_of<n, source_order, order>>(terms, moments, harmonics);
#pragma GCC unroll 32
  for (int m = -n; m <= n; ++m) sums[real_part(n, m)] += factor * terms[real_part(n, m)];
  if constexpr (n < order)
    translate<source_order, order, n + 1>(moments, harmonics, factor * ratio, ratio, sums);
}

/// L2L or L2P: a local expansion about another centre, from which `offset` leads to the old one.
template <int out_order, int order, class V, class Point>
HWY_INLINE Expansion<V, out_order> recentre(const Expansion<float, order>& local, const Point& offset) {
  Expansion<V, out_order> moved;
  set_zero(moved);
  add_products<contraction_of<out_order, order, order, true>>(moved, regular<order>(V(1.0F), offset), local);
  return moved;
}

/// The sum of m / r is local[0], and this is minus its gradient.
HWY_INLINE Vectors descent(const Expansion<Floats, 1>& local) {
  return {local[real_part(1, 1)], local[imaginary_part(1, 1)], local[real_part(1, 0)]};
}

template <std::size_t terms>
HWY_INLINE void add_descent(const Vec3f& more, std::array<float, terms>& local) {
  local[real_part(1, 1)] += more.x;
  local[imaginary_part(1, 1)] += more.y;
  local[real_part(1, 0)] += more.z;
}

}  // namespace starling::fmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
