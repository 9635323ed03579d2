#pragma once

namespace starling::coulomb {

/// Squares, summed over charges, in the tree's units.
struct Errors {
  double potential = 0, field = 0;
  double nearest = 0;  ///< Of the nearest neighbour's field alone.
  /// Of the last terms that the expansions keep, which stand for those that they drop.
  double truncation = 0;
  double rounding = 0;

  Errors& operator+=(const Errors& more) {
    return *this = {potential + more.potential, field + more.field, nearest + more.nearest,
                    truncation + more.truncation, rounding + more.rounding};
  }
};

}  // namespace starling::coulomb
