#pragma once

#include <algorithm>
#include <vector>

#include "physics/hydro/work.hpp"

namespace starling::sph {

/// A step may be at most this many bins longer than a neighbour's (Saitoh & Makino 2009).
inline constexpr int max_bin_gap = 2;

/// Collects the wake-ups that one batch makes, at most one for each particle of its tile.
class Limiter {
 public:
  explicit Limiter(const space::Tile& tile) : tile_(tile) {}

  /// Asks the particle at an entry of a list to go on in `bin` or below.
  void wake(std::uint32_t entry, Bin bin) {
    if (asked_.empty()) asked_.resize(tile_.size() + 1, time::no_bin);
    Bin& asked = asked_[entry / space::Lists::unit];
    asked = std::min(asked, bin);
  }

  void post(HydroWork& work) const;

 private:
  const space::Tile& tile_;
  std::vector<Bin> asked_;
};

/// Keeps only the lowest wake-up of each particle. At step 0, when no bin is known, every batch wakes its
/// whole tile.
void merge_wake_ups(std::vector<WakeUp>& wakes);

}  // namespace starling::sph
