#pragma once

#include <cmath>

namespace starling {

/// The units in which particles are stored and stepped, as multiples of the user's internal units.
///
/// Kernels work in single precision, where the fourth power of a length in centimetres overflows. So a run
/// picks units near its own scale. They are powers of two, which convert without rounding.
struct WorkingUnits {
  double mass = 1, length = 1, time = 1;

  /// No position or speed may be larger in these units, or its square would come near to overflowing.
  static constexpr double range = 1e15;

  [[nodiscard]] double velocity() const { return length / time; }
  [[nodiscard]] double specific_energy() const { return velocity() * velocity(); }
  [[nodiscard]] double density(int dimension = 3) const { return mass / std::pow(length, dimension); }

  /// The nearest power of 64, whose square root and cube root are exact too.
  static double near(double size) { return std::exp2(6 * std::round(std::log2(size) / 6)); }
};

}  // namespace starling
