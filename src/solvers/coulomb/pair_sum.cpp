#include "solvers/coulomb/pair_sum.hpp"

#include <limits>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solvers/coulomb/pair_sum.cpp"
#include <hwy/foreach_target.h>

#include "simd/reals-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::coulomb::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

/// The partners are copied side by side into a buffer, which fills the lanes, and the leaf's charges are
/// broadcast in turn.
template <class Real, int root_terms>
class LanePairSum final : public PairSum<Real> {
  using L = Lanes<Real>;
  using V = typename L::V;

 public:
  LanePairSum(const Method& method, const Tree& tree) : method_(method), tree_(tree) {}

  void begin(const Node& leaf, const fmm::Fields<Real>& fields) override {
    // The cube of an inverse distance must fit in a float.
    constexpr double least_close = 1e-11;
    leaf_ = &leaf;
    own_ = fields;
    charges_ = tree_.charges(leaf.charges);
    count_ = pieces_count_ = flushed_ = 0;
    nearest_ = {};
    close_ = static_cast<Real>(std::pow(std::max(method_.close * leaf.radius, least_close), 2));
    add(leaf.charges, {}, fields);
  }

  void add(Range charges, const Vec3d& shift, const fmm::Fields<Real>& fields) override {
    const Vec3d origin = leaf_->centre - shift;
    for (std::uint32_t done = 0; done < charges.size();) {
      if (count_ == capacity) flush();
      const std::uint32_t size = std::min(charges.size() - done, capacity - count_);
      const Range part{charges.begin + done, charges.begin + done + size};
      const fmm::Charges from = tree_.charges(part);
      for (std::uint32_t i = 0; i < size; i += L::count) {
        L::store(L::relative(from.x + i, origin.x), &x_[count_ + i]);
        L::store(L::relative(from.y + i, origin.y), &y_[count_ + i]);
        L::store(L::relative(from.z + i, origin.z), &z_[count_ + i]);
        L::store(L::relative(from.q + i, 0), &q_[count_ + i]);
      }
      pieces_[pieces_count_++] = {part, count_, done, shift, fields};
      count_ += size;
      done += size;
    }
  }

  Errors end() override {
    flush();
    return estimate_errors();
  }

  void flush() {
    L::store(L::all(nowhere), &x_[count_]);
    for (Column* column : {&y_, &z_, &q_}) L::store(L::all(0), &(*column)[count_]);
    for (Column& column : reactions_) std::fill_n(column.begin(), count_ + L::count, 0);
    std::uint32_t i = 0;
    for (; i + most_sinks <= charges_.count; i += most_sinks) sum_for<most_sinks>(i);
    for (; i < charges_.count; ++i) sum_for<1>(i);
    for (const Piece& piece : std::span(pieces_.data(), pieces_count_)) deliver(piece);
    flushed_ += count_;
    count_ = pieces_count_ = 0;
  }

 private:
  /// So that the buffers stay in the first-level cache.
  static constexpr std::uint32_t capacity = 2816 / sizeof(Real);
  static constexpr Real nowhere = 1e6;

  /// The leaf's charges that share one sweep of the buffer: as many as the registers hold.
  static constexpr std::uint32_t most_sinks = sizeof(V) == 64 ? 3 : 1;

  /// A Newton step is an instruction shorter without its half. The sums shed that as they leave.
  static constexpr Real gain = root_terms == 1 ? 2 : 1;
  static constexpr std::array<Real, 4> gains{gain, gain* gain* gain, gain* gain* gain, gain* gain* gain};

  using Column = std::array<Real, capacity + simd::max_width>;

  /// Consecutive charges in the buffer.
  struct Piece {
    Range charges;
    std::uint32_t slot, skipped;  ///< Where they start in the buffer, and in `fields`.
    Vec3d shift;
    fmm::Fields<Real> fields;
  };

  struct Place {
    V x, y, z;
  };

  HWY_INLINE Place from_partners(const Place& place, std::size_t j) const {
    return {place.x - L::load(&x_[j]), place.y - L::load(&y_[j]), place.z - L::load(&z_[j])};
  }
  HWY_INLINE static V squared(const Place& d) { return d.x * d.x + d.y * d.y + d.z * d.z; }

  /// Times `gain`.
  HWY_INLINE static V inverse_root(V r2) {
    if constexpr (root_terms == 1) {
      const V rough = L::template inverse_root<0>(r2);
      return rough * hn::NegMulAdd(r2 * rough, rough, L::all(3));
    } else {
      return L::template inverse_root<root_terms>(r2);
    }
  }

  /// Of the leaf's charge i.
  HWY_INLINE Place place_of(std::uint32_t i) const {
    return {L::all(static_cast<Real>(charges_.x[i] - leaf_->centre.x)),
            L::all(static_cast<Real>(charges_.y[i] - leaf_->centre.y)),
            L::all(static_cast<Real>(charges_.z[i] - leaf_->centre.z))};
  }

  /// The leaf's own charges enter the buffer first. Its charge i meets only those that came after it.
  [[nodiscard]] HWY_INLINE std::uint32_t first_partner(std::uint32_t i) const {
    return i < flushed_ ? 0 : std::min(i + 1 - flushed_, count_);
  }

  /// For the leaf's charges from `first` on. In two passes, whose short chains of dependent instructions let
  /// the processor overlap many vectors.
  template <std::uint32_t sinks>
  HWY_INLINE void sum_for(std::uint32_t first) {
    std::array<Place, sinks> places;
    unroll<sinks>([&](std::size_t s) { places[s] = place_of(first + s); });
    const std::size_t start = first_partner(first) / L::count * L::count;
    find_inverses(first, start, places);
    add_terms(first, start, places);
  }

  template <std::size_t sinks>
  HWY_INLINE void find_inverses(std::uint32_t first, std::size_t j, const std::array<Place, sinks>& places) {
    const typename L::Tag tag;
    std::array<V, sinks> nearest, starts;
    unroll<sinks>([&](std::size_t s) {
      nearest[s] = L::all(nowhere);
      starts[s] = L::all(static_cast<Real>(first_partner(first + s)));
    });
    const std::size_t ragged = first_partner(first + sinks - 1), count = count_;
    for (; j < ragged; j += L::count) {
      const V slots = hn::Iota(tag, 0) + L::all(static_cast<Real>(static_cast<int>(j)));
      unroll<sinks>([&](std::size_t s) {
        const auto is_partner = hn::Ge(slots, starts[s]);
        const V r2 = hn::IfThenElse(is_partner, squared(from_partners(places[s], j)), L::all(nowhere));
        nearest[s] = hn::Min(nearest[s], r2);
        L::store(hn::IfThenElseZero(is_partner, inverse_root(r2)), &inverse_[s][j]);
      });
    }
    for (; j < count; j += L::count) {
      unroll<sinks>([&](std::size_t s) {
        const V r2 = squared(from_partners(places[s], j));
        nearest[s] = hn::Min(nearest[s], r2);
        L::store(inverse_root(r2), &inverse_[s][j]);
      });
    }
    unroll<sinks>([&](std::size_t s) {
      if (HWY_UNLIKELY(!hn::AllFalse(tag, hn::Lt(nearest[s], L::all(close_)))))
        take_close_pairs(first + s, inverse_[s]);
      if (first + s - flushed_ < count)
        note_nearest(charges_.q[first + s], hn::GetLane(hn::MinOfLanes(tag, nearest[s])));
    });
  }

  template <std::size_t sinks>
  HWY_INLINE void add_terms(std::uint32_t first, std::size_t j, const std::array<Place, sinks>& places) {
    std::array<V, sinks> charges;
    std::array<std::array<V, 4>, sinks> sums;
    unroll<sinks>([&](std::size_t s) {
      charges[s] = L::all(static_cast<Real>(charges_.q[first + s]));
      sums[s] = {L::all(0), L::all(0), L::all(0), L::all(0)};
    });
    for (const std::size_t count = count_; j < count; j += L::count) {
      std::array<V, 4> reaction;
      unroll<4>([&](std::size_t k) { reaction[k] = L::load(&reactions_[k][j]); });
      unroll<sinks>([&](std::size_t s) {
        const Place d = from_partners(places[s], j);
        const V inverse = L::load(&inverse_[s][j]), inverse3 = inverse * inverse * inverse;
        const V theirs = L::load(&q_[j]), push = theirs * inverse3, recoil = charges[s] * inverse3;
        sums[s] = {hn::MulAdd(theirs, inverse, sums[s][0]), hn::MulAdd(push, d.x, sums[s][1]),
                   hn::MulAdd(push, d.y, sums[s][2]), hn::MulAdd(push, d.z, sums[s][3])};
        reaction = {hn::MulAdd(charges[s], inverse, reaction[0]), hn::NegMulAdd(recoil, d.x, reaction[1]),
                    hn::NegMulAdd(recoil, d.y, reaction[2]), hn::NegMulAdd(recoil, d.z, reaction[3])};
      });
      unroll<4>([&](std::size_t k) { L::store(reaction[k], &reactions_[k][j]); });
    }
    unroll<sinks>([&](std::size_t s) {
      const std::array<Real, 4> totals = L::sums(sums[s]);
      unroll<4>([&](std::size_t k) { own_[k][first + s] += totals[k] / gains[k]; });
    });
  }

  /// The nearest partner has the most to lose, both to the inverse root and to the rounding of positions.
  HWY_INLINE void note_nearest(double charge, Real r2) {
    const double inverse2 = 1 / std::max<double>(r2, 1e-30), rounded = 1 / std::max(r2, close_);
    nearest_.field += charge * charge * inverse2 * inverse2;
    nearest_.gradient += charge * charge * rounded * rounded * rounded;
  }

  [[nodiscard]] Errors estimate_errors() const {
    constexpr double epsilon = std::numeric_limits<Real>::epsilon();
    constexpr std::array root_errors{4e-4, 2e-7, 1e-10, 0.0, 0.0};
    // A pair is noted by one of its charges, and errs for both.
    return {.nearest = nearest_.field,
            .rounding = 2 * (std::pow(root_errors[root_terms] + epsilon, 2) * nearest_.field +
                             std::pow(0.5 * epsilon * leaf_->radius, 2) * nearest_.gradient)};
  }

  /// Sums them from the doubles, and takes them out of the second pass.
  HWY_NOINLINE void take_close_pairs(std::uint32_t i, Column& inverse) {
    const Place place = place_of(i);
    const Piece* piece = pieces_.data();
    for (std::uint32_t j = 0; j < count_; j += L::count) {
      const V r2 = squared(from_partners(place, j));
      if (hn::AllFalse(typename L::Tag{}, hn::Lt(r2, L::all(close_)))) continue;
      std::array<Real, L::count> lanes;
      L::store(r2, lanes.data());
      for (std::uint32_t slot = j; slot < std::min<std::uint32_t>(j + L::count, count_); ++slot) {
        if (lanes[slot - j] >= close_ || slot < first_partner(i)) continue;
        while (slot >= piece->slot + piece->charges.size()) ++piece;
        add_exactly(leaf_->charges.begin + i, piece->charges.begin + slot - piece->slot, piece->shift, slot);
        inverse[slot] = 0;
      }
    }
  }

  void add_exactly(std::uint32_t i, std::uint32_t j, const Vec3d& shift, std::uint32_t slot) {
    // The shift comes off whichever is at the far face, which is exact.
    const Vec3d d = (tree_.position(i) - max(shift, Vec3d{})) - (tree_.position(j) + min(shift, Vec3d{}));
    const double distance = norm(d);
    if (distance < 0.5 * Tree::least_distance) tree_.refuse_pair(i, j);
    const Vec3d pull = d * (1 / (distance * distance * distance));
    const std::array unit{1 / distance, pull.x, pull.y, pull.z};
    const double ours = *tree_.charges({i, i}).q, theirs = *tree_.charges({j, j}).q;
    for (std::size_t k = 0; k < 4; ++k) {
      own_[k][i - leaf_->charges.begin] += static_cast<Real>(theirs * unit[k]);
      reactions_[k][slot] += gains[k] * static_cast<Real>(k == 0 ? ours * unit[k] : -ours * unit[k]);
    }
  }

  HWY_INLINE void deliver(const Piece& piece) {
    for (std::uint32_t i = 0, size = piece.charges.size(); i < size; i += L::count) {
#pragma GCC unroll 4
      for (std::size_t k = 0; k < 4; ++k) {
        Real* to = piece.fields[k] + piece.skipped + i;
        L::store(
            L::load(to) + L::all(1 / gains[k]) * L::first(size - i, L::load(&reactions_[k][piece.slot + i])),
            to);
      }
    }
  }

  alignas(64) Column x_{}, y_{}, z_{}, q_{};
  alignas(64) std::array<Column, most_sinks> inverse_{};
  alignas(64) std::array<Column, 4> reactions_{};
  std::array<Piece, capacity> pieces_{};
  std::uint32_t count_ = 0, pieces_count_ = 0;
  std::uint32_t flushed_ = 0;  ///< Partners of this leaf that have left the buffer.

  const Method& method_;
  const Tree& tree_;
  const Node* leaf_ = nullptr;
  fmm::Charges charges_{};  ///< The leaf's.
  fmm::Fields<Real> own_{};
  Real close_ = 0;  ///< Squared.
  struct {
    double field = 0, gradient = 0;
  } nearest_;  ///< Sums of (q / r^2)^2 and of (q / r^3)^2.
};

}  // namespace

std::unique_ptr<PairSum<float>> make_single(const Method& method, const Tree& tree) {
  if (method.root_terms == 0) return std::make_unique<LanePairSum<float, 0>>(method, tree);
  return std::make_unique<LanePairSum<float, 1>>(method, tree);
}

std::unique_ptr<PairSum<double>> make_double(const Method& method, const Tree& tree) {
  if (method.root_terms <= 2) return std::make_unique<LanePairSum<double, 2>>(method, tree);
  return std::make_unique<LanePairSum<double, 4>>(method, tree);
}

}  // namespace starling::coulomb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::coulomb {

HWY_EXPORT(make_single);
HWY_EXPORT(make_double);

template <>
std::unique_ptr<PairSum<float>> PairSum<float>::make(const Method& method, const Tree& tree) {
  return HWY_DYNAMIC_DISPATCH(make_single)(method, tree);
}

template <>
std::unique_ptr<PairSum<double>> PairSum<double>::make(const Method& method, const Tree& tree) {
  return HWY_DYNAMIC_DISPATCH(make_double)(method, tree);
}

}  // namespace starling::coulomb
#endif
