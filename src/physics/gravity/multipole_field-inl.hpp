// M2P. By Kelvin's inversion, the potential of degree n at x is P_n(w) / |x|, where w = x / |x|^2 and P_n is
// a harmonic polynomial. Its gradient g_n is of one degree less and gives P_n = w . g_n / n as well.
#if defined(STARLING_FMM_MULTIPOLE_FIELD) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_FMM_MULTIPOLE_FIELD
#undef STARLING_FMM_MULTIPOLE_FIELD
#else
#define STARLING_FMM_MULTIPOLE_FIELD
#endif

#include "fmm/operators-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::fmm::HWY_NAMESPACE {

/// A potential, as m / r, and its gradient.
struct Potential {
  Floats value;
  Vectors gradient;
};

/// Where a target lies from a source.
struct Inverted {
  Vectors w;       ///< In units of the source's scale.
  Floats squared;  ///< Of w.
  Floats inverse;  ///< 1 / |x|.
};

/// One source in each lane, prepared for any number of targets.
template <int order>
class MultipoleField {
 public:
  /// Each is 1 for Newton's law.
  using Factors = std::array<Floats, order + 2>;

  HWY_INLINE explicit MultipoleField(const Expansion<Floats, order>& moments) : monopole_(moments[0]) {
    for (auto& component : gradient_) set_zero(component);
    add_terms(moments, std::make_index_sequence<products.count>());
  }

  /// Adds to `sum`. The gradient is per unit of the source's scale, which is 1 / `unit`.
  HWY_INLINE void add(const Inverted& at, Floats unit, const Factors& factors, Potential& sum) const {
    auto basis = harmonics<order - 1, Norm::monic>(Floats(1.0F), at.w, at.squared);
    Floats value = factors[0] * monopole_;
    Floats inward = factors[1] * monopole_;
    Vectors sideways;
#pragma GCC unroll 16
    for (int n = 2; n <= order; ++n) {
      Vectors g{of_degree(n - 1, gradient_[0], basis), of_degree(n - 1, gradient_[1], basis),
                of_degree(n - 1, gradient_[2], basis)};
      const Floats scaled_value = dot(at.w, g);
      value += (factors[n] * (1 / static_cast<float>(n))) * scaled_value;
      inward += (factors[n + 1] * (2 + 1 / static_cast<float>(n))) * scaled_value;
      sideways = n == 2 ? factors[n + 1] * g : sideways + factors[n + 1] * g;
    }
    const Floats weight = at.inverse * unit;
    sum.value += at.inverse * value;
    sum.gradient = (sum.gradient + (weight * at.squared) * sideways) - (weight * inward) * at.w;
  }

 private:
  using Polynomial = Expansion<Floats, order - 1>;

  /// P is a local expansion in w, so L2P's products differentiate it.
  static constexpr auto& products = contraction_of<1, order, order, true>;

  template <std::size_t... i>
  HWY_INLINE void add_terms(const Expansion<Floats, order>& moments, std::index_sequence<i...> /*unused*/) {
    [[maybe_unused]] const std::array<int, sizeof...(i)> in_order{
        (add_term<products.list[i]>(moments), 0)...};
  }

  template <Product p>
  HWY_INLINE void add_term(const Expansion<Floats, order>& moments) {
    if constexpr (p.to > 0 && p.left > 0) {
      constexpr int axis = p.to == real_part(1, 1) ? 0 : (p.to == imaginary_part(1, 1) ? 1 : 2);
      constexpr auto factor = static_cast<float>(singular_over_regular(p.right) *
                                                 singular_over_monic(p.left) / singular_over_regular(p.left));
      gradient_[axis][p.left] += (p.negative ? -factor : factor) * moments[p.right];
    }
  }

  HWY_INLINE static Floats of_degree(int n, const Polynomial& coefficients, const Polynomial& basis) {
    Floats sum = coefficients[real_part(n, 0)] * basis[real_part(n, 0)];
#pragma GCC unroll 32
    for (int m = -order; m <= order; ++m) {
      if (m != 0 && m >= -n && m <= n) sum += coefficients[real_part(n, m)] * basis[real_part(n, m)];
    }
    return sum;
  }

  Floats monopole_;
  std::array<Polynomial, 3> gradient_;
};

}  // namespace starling::fmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
