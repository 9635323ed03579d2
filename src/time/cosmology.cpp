#include "time/cosmology.hpp"

namespace starling::time {

double squared_expansion_rate(const CosmologySettings& cosmology, double a) {
  const double matter = cosmology.cdm + cosmology.baryons;
  const double curvature = 1 - matter - cosmology.radiation - cosmology.lambda;
  const bool is_constant = cosmology.w_0 == -1 && cosmology.w_a == 0;
  const double dark_energy =
      is_constant
          ? 1
          : std::exp(3 * (cosmology.w_a * (a - 1) - (1 + cosmology.w_0 + cosmology.w_a) * std::log(a)));
  return ((cosmology.radiation / a + matter) / a + curvature) / (a * a) + cosmology.lambda * dark_energy;
}

double age(const CosmologySettings& cosmology, double a) {
  constexpr double e_folds = 24;  // What came before is under 1e-10 of the age, even in an empty universe.
  double time = 0;
  integrate(cosmology, std::log(a) - e_folds, e_folds, [&](double, double dt) { time += dt; });
  return time;
}

}  // namespace starling::time
