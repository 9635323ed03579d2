#include "engine/physics.hpp"

#include <algorithm>
#include <cmath>

#include "gravity/gravity.hpp"

namespace starling::engine {

Physics Physics::at(double scale_factor) const {
  Physics now = *this;
  const auto a = static_cast<float>(scale_factor);
  if (gravity) {
    now.gravity->gas_softening = std::min(gravity->gas_softening, gravity->max_gas_softening / a);
    now.gravity->dark_softening = std::min(gravity->dark_softening, gravity->max_dark_softening / a);
  }
  if (hydro) now.hydro->min_energy *= std::pow(a, 3 * hydro->gamma - 3);
  if (hydro && gravity) {
    const float support = hydro->min_support_ratio * gravity::softening_support * now.gravity->gas_softening;
    now.hydro->h_min = std::min(std::max(hydro->h_min, support / hydro->kernel.support_ratio), hydro->h_max);
  }
  return now;
}

}  // namespace starling::engine
