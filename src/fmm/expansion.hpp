#pragma once

#include <array>
#include <cstdint>

// Expansions in the solid harmonics of Dehnen (2014), regular R and singular S, for which
//
//   1 / |x - y| = sum conj(R_n^m(y)) S_n^m(x).
//
// The terms of negative m are (-1)^m times the conjugates of the others, so (p + 1)^2 real numbers hold all
// degrees up to p. Operators are sums of products of those, which are listed here at compile time.
namespace starling::fmm {

constexpr int terms_up_to(int order) { return (order + 1) * (order + 1); }
constexpr int real_part(int n, int m) { return n * n + n + m; }
constexpr int imaginary_part(int n, int m) { return n * n + n - m; }  ///< For m > 0.

template <class V, int order>
using Expansion = std::array<V, terms_up_to(order)>;

constexpr int degree_of(int term) {
  int n = 0;
  while (terms_up_to(n) <= term) ++n;
  return n;
}

/// The harmonics differ only by factors, on the unit sphere. In a monic one, that of z^(n-m) (x + iy)^m is 1.
enum class Norm : std::uint8_t { regular, singular, monic };

/// (n - m)! (n + m)!
constexpr double singular_over_regular(int term) {
  const int n = degree_of(term);
  const int m = term - real_part(n, 0);
  double ratio = 1;
  for (int k = 2; k <= n - m; ++k) ratio *= k;
  for (int k = 2; k <= n + m; ++k) ratio *= k;
  return ratio;
}

/// (2n - 1)!!
constexpr double singular_over_monic(int term) {
  double ratio = 1;
  for (int k = 1; k <= degree_of(term); ++k) ratio *= 2 * k - 1;
  return ratio;
}

/// out[to] += a[left] * b[right], or -= .
struct Product {
  std::uint8_t to, left, right;
  bool negative;
};

template <int capacity>
struct Products {
  std::array<Product, capacity> list{};
  int count = 0;

  /// Adds a_k^l b_j^i to out_n^m, where m >= 0.
  constexpr void add(int n, int m, int k, int l, bool conjugate_left, int j, int i) {
    const Parts a = parts(k, l, conjugate_left);
    const Parts b = parts(j, i, false);
    add_real(real_part(n, m), a.real, b.real, 1);
    add_real(real_part(n, m), a.imaginary, b.imaginary, -1);
    if (m == 0) return;
    add_real(imaginary_part(n, m), a.real, b.imaginary, 1);
    add_real(imaginary_part(n, m), a.imaginary, b.real, 1);
  }

  [[nodiscard]] constexpr Products of_degree(int n) const {
    Products some;
    for (int i = 0; i < count; ++i) {
      if (degree_of(list[i].to) == n) some.list[some.count++] = list[i];
    }
    return some;
  }

 private:
  struct Signed {
    int index, sign;
  };
  struct Parts {
    Signed real, imaginary;
  };

  static constexpr Parts parts(int n, int m, bool conjugate) {
    const int size = m < 0 ? -m : m;
    const int sign = m < 0 && size % 2 == 1 ? -1 : 1;
    const int imaginary_sign = m == 0 ? 0 : ((m < 0) != conjugate ? -sign : sign);
    return {{real_part(n, size), sign}, {imaginary_part(n, size), imaginary_sign}};
  }

  constexpr void add_real(int to, Signed a, Signed b, int sign) {
    if (a.sign * b.sign == 0) return;
    list[count++] = {static_cast<std::uint8_t>(to), static_cast<std::uint8_t>(a.index),
                     static_cast<std::uint8_t>(b.index), a.sign * b.sign * sign < 0};
  }
};

/// out_n^m = sum conj(a_k^l) b_(n+k)^(m+l) for n up to `out_order`, k up to `left_order` and n + k up to
/// `order`: the form of M2L, L2L and L2P. Moments about a centre of mass have no dipole.
template <int out_order, int left_order, int order, bool with_dipole>
constexpr auto contraction() {
  Products<terms_up_to(order) * terms_up_to(order)> products;
  for (int n = 0; n <= out_order; ++n) {
    for (int k = 0; k <= left_order && n + k <= order; ++k) {
      if (k == 1 && !with_dipole) continue;
      for (int l = -k; l <= k; ++l) {
        for (int m = 0; m <= n; ++m) products.add(n, m, k, l, true, n + k, m + l);
      }
    }
  }
  return products;
}

/// out_n^m = sum a_k^l b_(n-k)^(m-l): the form of M2M.
template <int order>
constexpr auto convolution() {
  Products<terms_up_to(order) * terms_up_to(order)> products;
  for (int n = 0; n <= order; ++n) {
    for (int k = 0; k <= n; ++k) {
      for (int l = -k; l <= k; ++l) {
        for (int m = 0; m <= n; ++m) {
          if (m - l >= k - n && m - l <= n - k) products.add(n, m, k, l, false, n - k, m - l);
        }
      }
    }
  }
  return products;
}

}  // namespace starling::fmm
