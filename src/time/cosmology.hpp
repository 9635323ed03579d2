#pragma once

#include <array>
#include <cmath>

#include "base/physics.hpp"

namespace starling::time {

/// (H / H_0)^2. It is not positive at a scale factor that the universe never reaches.
double squared_expansion_rate(const CosmologySettings& cosmology, double a);

inline double hubble_rate(const CosmologySettings& cosmology, double a) {
  return cosmology.hubble * std::sqrt(squared_expansion_rate(cosmology, a));
}

/// The time since a = 0.
double age(const CosmologySettings& cosmology, double a);

/// Calls `add(a, dt)` at the nodes of a quadrature over time, from ln a = `start` on for `span` in ln a.
template <class Add>
void integrate(const CosmologySettings& cosmology, double start, double span, const Add& add) {
  // Three-point Gauss-Legendre is exact to rounding for powers of a over pieces this short.
  constexpr double longest_piece = 0.03;
  constexpr double spread = 0.3872983346207417;
  constexpr std::array<std::array<double, 2>, 3> rule{
      {{0.5 - spread, 5.0 / 18}, {0.5, 8.0 / 18}, {0.5 + spread, 5.0 / 18}}};
  const int pieces = static_cast<int>(std::ceil(std::abs(span) / longest_piece));
  for (int piece = 0; piece < pieces; ++piece) {
    for (const auto& [node, weight] : rule) {
      const double a = std::exp(start + (piece + node) * span / pieces);
      add(a, weight * span / pieces / hubble_rate(cosmology, a));
    }
  }
}

}  // namespace starling::time
