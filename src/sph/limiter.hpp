#pragma once

#include <span>
#include <vector>

#include "sph/pass.hpp"

namespace starling::sph {

/// A step may be at most this many bins longer than a neighbour's (Saitoh & Makino 2009).
inline constexpr int max_bin_gap = 2;

/// Collects the wake-up calls that one batch makes, at most one for each particle of its tile.
class Limiter {
 public:
  Limiter(const space::Tile& tile, const Records& records, const time::Clock& clock)
      : tile_(tile), records_(records), active_(clock.active) {}

  /// Whether a neighbour in bin `theirs` at the start of this step can end it too far above `own`.
  [[nodiscard]] bool may_lag(Bin theirs, Bin own) const {
    const int highest_next = theirs == 0 ? time::top_bin : (theirs <= active_ ? theirs + 1 : theirs);
    return highest_next > own + max_bin_gap;
  }

  /// Calls on those within the kernel of a particle that goes on in `bin`. Its list is every `stride`-th
  /// offset into the records.
  void call(std::span<const std::uint32_t> offsets, std::size_t stride, const Vec3f& place, float support,
            Bin bin);

  void post(Pass& pass) const;

 private:
  const space::Tile& tile_;
  const Records& records_;
  Bin active_;
  std::vector<Bin> asked_;
};

/// Keeps only the lowest call on each particle. At step 0, when no bin is known, every batch calls on its
/// whole tile.
void merge_calls(std::vector<Wake>& wakes);

}  // namespace starling::sph
