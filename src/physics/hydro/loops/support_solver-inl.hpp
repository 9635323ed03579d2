// The solve for the smoothing length, with one particle in each lane.
#if defined(STARLING_SPH_SUPPORT_SOLVER) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SPH_SUPPORT_SOLVER
#undef STARLING_SPH_SUPPORT_SOLVER
#else
#define STARLING_SPH_SUPPORT_SOLVER
#endif

#include <limits>

#include "simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

/// Sums of the bare kernel: its norm and the powers of H are applied once, afterwards.
struct Counts {
  Floats count;       ///< Of w.
  Floats derivative;  ///< Of -q w', which is d count / d ln H.
};

/// Finds the support H at which the weighted neighbour count, the sum of w(r / H), reaches its target.
/// The count rises with H, so Newton steps can be kept within a bracket and the solve always ends.
class SupportSolver {
 public:
  struct Goal {
    float count;
    float least, most;  ///< The support is held between these.
  };

  /// For the first so many `lanes`. Counts are known only up to `reach`: a support that passes it stays where
  /// it lands.
  HWY_INLINE SupportSolver(const Goal& goal, std::size_t lanes, Floats guess, Floats reach)
      : goal_(goal), used_(first(lanes)), reach_(reach), support_(guess), next_(guess) {}

  [[nodiscard]] HWY_INLINE Floats support() const { return support_; }
  [[nodiscard]] HWY_INLINE Mask at_most() const { return except(used_, next_ < goal_.most); }
  [[nodiscard]] HWY_INLINE Mask past_reach() const { return support_ > reach_; }

  /// Where all the weight lies at the particle's own position, so that shrinking cannot help.
  [[nodiscard]] HWY_INLINE Mask crowded(const Counts& counts) const {
    return except(counts.count > (goal_.least == 0 ? goal_.count : infinity), counts.derivative > 0.0F);
  }

  /// Finds the next supports from the counts at the present ones.
  HWY_INLINE void propose(const Counts& counts) {
    const Mask is_short = counts.count < goal_.count;
    low_ = select(is_short, support_, low_);
    high_ = select(is_short, high_, support_);
    const Floats step =
        (goal_.count - counts.count) / max(counts.derivative, std::numeric_limits<float>::epsilon());
    const Floats newton = support_ * min(max(1.0F + step, 0.5F), 2.0F);
    const Mask strays = except(abs(newton - support_) > 0.0F, both(newton > low_, newton < high_));
    const Floats next = min(max(select(strays, 0.5F * (low_ + high_), newton), goal_.least), goal_.most);
    next_ = select(except(used_, either(past_reach(), crowded(counts))), next, support_);
  }

  /// Where the next support differs by more than this share.
  [[nodiscard]] HWY_INLINE Mask moves_by(float share) const {
    return abs(next_ - support_) > share * support_;
  }

  HWY_INLINE void move(Mask lanes) { support_ = select(lanes, next_, support_); }

 private:
  static constexpr float infinity = std::numeric_limits<float>::infinity();

  Goal goal_;
  Mask used_;
  Floats reach_, support_, next_;
  Floats low_ = 0.0F, high_ = infinity;
};

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
