#include "fmm/series.hpp"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fmm/series.cpp"
#include <hwy/foreach_target.h>

#include "fmm/rotation-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::fmm::HWY_NAMESPACE {
namespace {

template <class Real>
class LaneSeries final : public Series<Real> {
  using L = Lanes<Real>;
  using V = typename L::V;
  using Partners = typename Series<Real>::Partners;

 public:
  explicit LaneSeries(const SeriesTables<Real>& tables)
      : tables_(tables),
        order_(tables.order),
        terms_(terms_up_to(order_)),
        row_(2 * order_ + 1),
        rotation_(tables) {}

  void expand(const Charges& charges, const Vec3d& centre, double radius, Real* multipole) override {
    clear_sums(order_);
    for (std::size_t i = 0; i < charges.count; i += L::count) {
      for_harmonics(charges, i, centre, radius, L::relative(charges.q + i, 0),
                    [&](int term, V harmonic) { sums_[term] += harmonic; });
    }
    store_sums(order_, multipole);
  }

  void merge(Partners children, const Real* all, Real radius, Real* multipole) override {
    clear_sums(order_);
    for (std::size_t i = 0; i < children.size(); i += L::count) {
      const Batch batch = take(children.subspan(i), order_);
      gather(children.subspan(i), all, order_);
      turn_forth(order_, L::first(children.size() - i, L::all(1)), batch.radius * L::all(1 / radius));
      shift<true>(batch.distance * L::all(1 / radius));
      turn_back(order_, L::all(1), L::all(1));
    }
    store_sums(order_, multipole);
  }

  void translate(Partners sources, const Real* all, Real radius, Real* local, Real* last_terms) override {
    if (last_terms != nullptr) std::fill_n(last_terms, terms_, 0);
    const int highest = sources.empty() ? -1 : sources[0].order;
    clear_sums(highest);
    for (std::size_t i = 0; i < sources.size(); i += L::count) {
      const int order = sources[i].order;
      const Batch batch = take(sources.subspan(i), order);
      const V inverse = L::all(1) / batch.distance;
      gather(sources.subspan(i), all, order);
      turn_forth(order, L::first(sources.size() - i, L::all(1)), batch.radius * inverse);
      for (int m = -order; m <= order; ++m) {
        const int low = std::abs(m), size = order + 1 - low;
        Multiply<Real>::any(&tables_.across[tables_.at(low, low, low)], order_ + 1, size, size,
                            {degree(turned_, low) + m, row_}, {degree(moved_, low) + m, row_});
      }
      if (last_terms != nullptr) {
        add_last_moments(order, batch.radius * inverse, L::all(radius) * inverse * inverse, last_terms);
        add_last_degrees(order, -1, last_terms);
      }
      turn_back(order, inverse, L::all(radius) * inverse);
      if (last_terms != nullptr) add_last_degrees(order, 1, last_terms);
    }
    store_sums(highest, local);
  }

  void hand_down(const Real* local, Real radius, Partners children, Real* all) override {
    for (int t = 0; t < terms_; ++t) flat_[t] = L::all(local[t]);
    for (std::size_t i = 0; i < children.size(); i += L::count) {
      const Batch batch = take(children.subspan(i), order_);
      clear_sums(order_);
      turn_forth(order_, L::all(1), L::all(1));
      shift<false>(batch.distance * L::all(1 / radius));
      turn_back(order_, L::all(1), batch.radius * L::all(1 / radius));
      const auto* lanes = reinterpret_cast<const Real*>(sums_.data());
      for (std::size_t lane = 0; lane < std::min(L::count, children.size() - i); ++lane) {
        Real* child = all + children[i + lane].node * series_stride(order_);
        for (int t = 0; t < terms_; ++t) child[t] += lanes[t * L::count + lane];
      }
    }
  }

  void evaluate(const Real* local, const Vec3d& centre, double radius, const Charges& charges,
                const Fields<Real>& fields) override {
    for (int t = 0; t < terms_; ++t) field_terms_[t] = {local[t], 0, 0, 0};
    const auto minus_unit = static_cast<Real>(-1 / radius);
    for (const auto& [to, from, axis, factor] : tables_.derivatives) {
      field_terms_[to][1 + axis] += minus_unit * factor * local[from];
    }
    for (std::size_t i = 0; i < charges.count; i += L::count) {
      std::array<V, 4> sums{L::all(0), L::all(0), L::all(0), L::all(0)};
      for_harmonics(charges, i, centre, radius, L::all(1), [&](int term, V harmonic) {
        unroll<4>(
            [&](std::size_t k) { sums[k] = hn::MulAdd(L::all(field_terms_[term][k]), harmonic, sums[k]); });
      });
      unroll<4>([&](std::size_t k) { L::store(L::load(fields[k] + i) + sums[k], fields[k] + i); });
    }
  }

 private:
  static constexpr std::size_t most_terms = series_stride(most_order);

  /// Rows of equal length for each degree, so that the terms of one m lie a row apart.
  using Square = std::array<V, (most_order + 1) * (2 * most_order + 1)>;
  HWY_INLINE V* degree(Square& square, int n) const { return &square[n * row_ + order_]; }

  struct Batch {
    V distance, radius;
  };

  /// Aims the rotation at the first partners. Spare lanes repeat the last.
  HWY_INLINE Batch take(Partners partners, int order) {
    static_assert(offsetof(Partner<Real>, radius) == 3 * sizeof(Real));
    std::array<const Real*, L::count> rows;
    for (std::size_t lane = 0; lane < L::count; ++lane)
      rows[lane] = &partners[std::min(lane, partners.size() - 1)].offset.x;
    std::array<V, 4> place;
    for (std::size_t at = 0; at < 4; at += L::block) L::transpose(rows.data(), at, &place[at]);
    return {rotation_.aim(place[0], place[1], place[2], order), place[3]};
  }

  HWY_INLINE void gather(Partners partners, const Real* all, int order) {
    std::array<const Real*, L::count> rows;
    for (std::size_t lane = 0; lane < L::count; ++lane) {
      rows[lane] = all + partners[std::min(lane, partners.size() - 1)].node * series_stride(order_);
    }
    for (int t = 0, end = terms_up_to(order); t < end; t += L::block) L::transpose(rows.data(), t, &flat_[t]);
  }

  /// A power so small that it counts for nothing becomes zero, before it can become a slow denormal number.
  HWY_INLINE static V next_power(V power, V ratio) {
    constexpr Real negligible = std::numeric_limits<Real>::epsilon() * std::numeric_limits<Real>::epsilon();
    return hn::IfThenElseZero(hn::Gt(power * ratio, L::all(negligible)), power * ratio);
  }

  /// From flat_ to turned_, with degree n times first ratio^n.
  HWY_INLINE void turn_forth(int order, V first, V ratio) {
    for (int n = 0; n <= order; ++n, first = next_power(first, ratio)) {
      rotation_.forth(n, first, &flat_[real_part(n, 0)], degree(turned_, n));
    }
  }

  /// Adds moved_ to sums_ likewise.
  HWY_INLINE void turn_back(int order, V first, V ratio) {
    for (int n = 0; n <= order; ++n, first = next_power(first, ratio)) {
      rotation_.back(n, first, degree(moved_, n), &sums_[real_part(n, 0)]);
    }
  }

  /// M2M along z, or its transpose L2L.
  template <bool upward>
  void shift(V distance) {
    std::array<V, most_order + 1> powers;
    powers[0] = L::all(1);
    for (int n = 1; n <= order_; ++n) powers[n] = next_power(powers[n - 1], distance);
    for (int m = 0; m <= order_; ++m) {
      for (int to = m; to <= order_; ++to) {
        V real = L::all(0), imaginary = L::all(0);
        for (int from = upward ? m : to; from <= (upward ? to : order_); ++from) {
          const int low = upward ? from : to, high = upward ? to : from;
          const V factor = L::all(tables_.outward[tables_.at(m, low, high)]) * powers[high - low];
          real = hn::MulAdd(factor, degree(turned_, from)[m], real);
          imaginary = hn::MulAdd(factor, degree(turned_, from)[-m], imaginary);
        }
        degree(moved_, to)[-m] = imaginary;
        degree(moved_, to)[m] = real;
      }
    }
  }

  /// Calls use(term, weight Y) at the charges from `i` on, with zero past the last. Each m climbs through its
  /// degrees in registers. The large terms come late, which suits a sum.
  template <class Use>
  HWY_INLINE void for_harmonics(const Charges& charges, std::size_t i, const Vec3d& centre, double radius,
                                V weight, const Use& use) const {
    const V unit = L::first(charges.count - i, L::all(static_cast<Real>(1 / radius)));
    const V x = unit * L::relative(charges.x + i, centre.x);
    const V y = unit * L::relative(charges.y + i, centre.y);
    const V z = unit * L::relative(charges.z + i, centre.z);
    const V squared = x * x + y * y + z * z;
    const auto* const factors = tables_.recurrences.data();
    const int order = order_;
    const auto climb = [&](int term, V& last, V& before) {
      const V next =
          (L::all(factors[term].first) * z) * last - (L::all(factors[term].second) * squared) * before;
      before = std::exchange(last, next);
    };

    const V first = L::first(charges.count - i, weight);
    std::array<std::array<V, 2>, most_order + 1> corners;  // Where n = m.
    corners[0] = {first, L::all(0)};
    for (int m = 1; m <= order; ++m) {
      const V diagonal = L::all(factors[real_part(m, m)].first);
      const auto [real, imaginary] = corners[m - 1];
      corners[m] = {diagonal * (x * real - y * imaginary), diagonal * (y * real + x * imaginary)};
    }
    for (int m = order; m > 0; --m) {
      V real = corners[m][0], imaginary = corners[m][1], real_before = L::all(0),
        imaginary_before = L::all(0);
      for (int n = m;; ++n) {
        use(real_part(n, m), real);
        use(real_part(n, -m), imaginary);
        if (n == order) break;
        climb(real_part(n + 1, m), real, real_before);
        climb(real_part(n + 1, m), imaginary, imaginary_before);
      }
    }
    V zonal = first, zonal_before = L::all(0);
    for (int n = 1; n <= order; ++n) {
      climb(real_part(n, 0), zonal, zonal_before);
      use(real_part(n, 0), zonal);
    }
    use(0, first);
  }

  HWY_INLINE void clear_sums(int order) {
    for (int t = 0; t < terms_up_to(order); ++t) sums_[t] = L::all(0);
  }

  /// In a crystal every other degree can vanish, so the one before the last counts too, as if a degree
  /// higher.
  void add_last_degrees(int order, Real sign, Real* expansion) const {
    constexpr Real decay = 0.4;
    for (int t = order > 0 ? terms_up_to(order - 2) : 0; t < terms_up_to(order); ++t)
      expansion[t] += (t < terms_up_to(order - 1) ? decay : 1) * sign * L::sum(sums_[t]);
  }

  /// The field at the target's centre from the last degrees of turned_: all that tells of the error if the
  /// source is much the larger. Symmetry can empty three degrees in a row.
  void add_last_moments(int order, V ratio, V factor, Real* expansion) const {
    constexpr Real decay = 0.6;
    std::array<V, 3> along{L::all(0), L::all(0), L::all(0)}, field = along;
    V weight = L::all(1);
    for (int n = order; n > std::max(order - 4, 0); --n, weight = weight * ratio * L::all(decay)) {
      for (int m = -1; m <= 1; ++m)
        along[1 + m] +=
            weight * L::all(tables_.across[tables_.at(std::abs(m), n, 1)]) * turned_[n * row_ + order_ + m];
    }
    rotation_.back(1, factor, &along[1], &field[1]);
    for (int m = -1; m <= 1; ++m) expansion[real_part(1, m)] += L::sum(field[1 + m]);
  }

  HWY_INLINE void store_sums(int order, Real* expansion) {
    int t = 0;
    for (; t + 4 <= terms_up_to(order); t += 4) {
      std::ranges::copy(L::sums({sums_[t], sums_[t + 1], sums_[t + 2], sums_[t + 3]}), expansion + t);
    }
    for (; t < terms_up_to(order); ++t) expansion[t] = L::sum(sums_[t]);
    std::fill(expansion + terms_up_to(order), expansion + terms_, 0);
  }

  const SeriesTables<Real>& tables_;
  int order_, terms_, row_;
  Rotation<Real> rotation_;
  std::array<V, most_terms> flat_, sums_;
  Square turned_, moved_;
  std::array<std::array<Real, 4>, most_terms> field_terms_;
};

}  // namespace

std::unique_ptr<Series<float>> make_single(const SeriesTables<float>& tables) {
  return std::make_unique<LaneSeries<float>>(tables);
}

std::unique_ptr<Series<double>> make_double(const SeriesTables<double>& tables) {
  return std::make_unique<LaneSeries<double>>(tables);
}

}  // namespace starling::fmm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::fmm {

HWY_EXPORT(make_single);
HWY_EXPORT(make_double);

template <>
std::unique_ptr<Series<float>> Series<float>::make(const SeriesTables<float>& tables) {
  return HWY_DYNAMIC_DISPATCH(make_single)(tables);
}

template <>
std::unique_ptr<Series<double>> Series<double>::make(const SeriesTables<double>& tables) {
  return HWY_DYNAMIC_DISPATCH(make_double)(tables);
}

}  // namespace starling::fmm
#endif
