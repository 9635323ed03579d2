#pragma once

#include <array>
#include <cmath>

// How periodic gravity is shared between a mesh and the tree. The mesh supplies the field of a ball around
// each mass, and the tree the rest, which ends exactly at the ball's surface. The ball's radius, the cut, is
// the unit of length here.
//
// Its density goes as (1 - r^2)^2 + 1/32. Among polynomials as short, that leaves the mesh the least mean
// square error at a cut of about five cells. Ewald's Gaussian needs twice the pairs for the same error.
namespace starling::force_split {

inline constexpr double edge = 1.0 / 32;
inline constexpr double strength = 1 / (8.0 / 105 + edge / 3);

/// For a unit mass, as polynomials in r^2 from the constant term up: 4 pi times the density, what stands in
/// for 1 / r^3 in the force, and what stands in for 1 / r in the potential.
inline constexpr std::array density{strength * (1 + edge), -2 * strength, strength};
inline constexpr std::array force{density[0] / 3, density[1] / 5, density[2] / 7};
inline constexpr std::array potential{1 + force[0] / 2 + force[1] / 4 + force[2] / 6, -force[0] / 2,
                                      -force[1] / 4, -force[2] / 6};

/// The mean of r^n over the mass.
constexpr double moment(int n) { return density[0] / (n + 3) + density[1] / (n + 5) + density[2] / (n + 7); }

/// The Fourier transform of the density.
inline double transform(double k) {
  const double k2 = k * k;
  if (k < 0.2) return 1 - k2 / 6 * (moment(2) - k2 / 20 * moment(4));
  const double j0 = std::sin(k) / k, j1 = (j0 - std::cos(k)) / k, j2 = 3 * j1 / k - j0, j3 = 5 * j2 / k - j1;
  return strength * (8 * j3 / (k2 * k) + edge * j1 / k);
}

}  // namespace starling::force_split
