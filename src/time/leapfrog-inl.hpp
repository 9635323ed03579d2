// The predictions of leapfrog.hpp, for a vector of particles at a time.
#if defined(STARLING_TIME_LEAPFROG) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_TIME_LEAPFROG
#undef STARLING_TIME_LEAPFROG
#else
#define STARLING_TIME_LEAPFROG
#endif

#include <span>

#include "simd/doubles-inl.hpp"
#include "time/leapfrog.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::time::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

/// A clock's intervals by bin, ready to be gathered.
struct ClockTables {
  explicit ClockTables(const Clock& clock) {
    const auto narrow = [](const Interval& over, double more) {
      return simd::Quad{static_cast<float>(over.drift), static_cast<float>(over.gravity),
                        static_cast<float>(over.hydro), static_cast<float>(more)};
    };
    for (Bin bin = 0; bin < no_bin; ++bin) {
      opening[bin] = narrow(clock.opening[bin], clock.opening[bin].drift + clock.closing[bin].drift);
      elapsed[bin] = narrow(clock.elapsed[bin], bin);
    }
  }

  std::array<simd::Quad, no_bin> opening;  ///< Then the drift of the whole step.
  std::array<simd::Quad, no_bin> elapsed;  ///< Then the bin.
};

/// The particles from `first` on. Spare lanes repeat the last.
template <class Particle>
class ParticleLanes {
 public:
  HWY_INLINE ParticleLanes(std::span<const Particle> all, std::size_t first, const ClockTables& tables) {
    std::array<std::uint32_t, width> bins;
    unroll<width>([&](std::size_t lane) {
      each_[lane] = &all[std::min(first + lane, all.size() - 1)];
      prefetch_ahead(*each_[lane]);
      bins[lane] = each_[lane]->bin;
    });
    opening_ = gather(tables.opening.data(), bins.data());
    elapsed_ = gather(tables.elapsed.data(), bins.data());
  }

  /// The four floats that start at a member.
  template <class Member>
  [[nodiscard]] HWY_INLINE Quads four(Member member) const {
    auto [a, b, c, d] = columns<float>(member, 0);
    return {a, b, c, d};
  }

  [[nodiscard]] HWY_INLINE Floats bin() const { return elapsed_.d; }
  [[nodiscard]] HWY_INLINE Floats drift_so_far() const { return elapsed_.a; }
  [[nodiscard]] HWY_INLINE Floats whole_drift() const { return opening_.d; }

  [[nodiscard]] HWY_INLINE Vectors velocity() const { return kicked(elapsed_); }
  [[nodiscard]] HWY_INLINE Vectors drift_velocity() const { return kicked(opening_); }

  [[nodiscard]] HWY_INLINE Positions position() const {
    auto lower = columns<double>(&Body::position, 0),
         upper = columns<double>(&Body::position, Doubles::middle);
    return Positions{{lower[0], upper[0]}, {lower[1], upper[1]}, {lower[2], upper[2]}} +
           drift_so_far() * drift_velocity();
  }

 private:
  template <class Real, class Member>
  [[nodiscard]] HWY_INLINE auto columns(Member member, std::size_t first_lane) const {
    using L = Lanes<Real>;
    std::array<const Real*, L::count> rows;
    unroll<L::count>([&](std::size_t lane) {
      rows[lane] = reinterpret_cast<const Real*>(&(each_[first_lane + lane]->*member));
    });
    std::array<typename L::V, 4> out;
    for (std::size_t at = 0; at < out.size(); at += L::block) L::transpose(rows.data(), at, &out[at]);
    return out;
  }

  [[nodiscard]] HWY_INLINE Vectors kicked(const Quads& over) const {
    Vectors change = over.b * four(&Body::gravity).vector();
    if constexpr (std::is_same_v<Particle, GasParticle>)
      change += over.c * four(&Particle::acceleration).vector();
    return four(&Body::velocity).vector() + change;
  }

  std::array<const Particle*, width> each_;
  Quads opening_, elapsed_;
};

HWY_INLINE Floats stretch_by(Floats x) {
  const Floats series =
      (1.0F + x) + x * x * ((0.5F + x * (1.0F / 6)) + x * x * (1.0F / 24 + x * (1.0F / 120)));
  const Mask is_far = abs(x) > longest_series;
  return any(is_far) ? select(is_far, each_lane(x, [](float lane) { return std::exp(lane); }), series)
                     : series;
}

}  // namespace starling::time::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
