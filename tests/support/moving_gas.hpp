#pragma once

#include <vector>

#include "support/random.hpp"
#include "time/timeline.hpp"

namespace starling::test {

/// Within the steps of bins 51 to 53, and at the end of those below. No two of its factors are equal.
inline time::Clock expanding_clock() {
  const time::Timeline timeline({.begin = 0.1, .end = 1, .dt_min = 0, .dt_max = 1},
                                CosmologySettings{.hubble = 3, .cdm = 0.3, .lambda = 0.7}, 1.4);
  const time::Tick now = 7 * time::ticks_in(50);
  return timeline.clock(now - 4, now);
}

/// Far from the origin, in bins 48 to 53. Some kernels change by more than half within a step.
inline std::vector<GasParticle> moving_gas(Random& random, std::size_t count) {
  std::vector<GasParticle> all(count);
  for (GasParticle& gas : all) {
    gas.position = Vec3d::all(1e6) + random.in_ball(1);
    for (Vec3f* vector : {&gas.velocity, &gas.gravity, &gas.acceleration})
      *vector = random.in_ball(1).as<float>();
    for (float* value : {&gas.mass, &gas.h, &gas.energy, &gas.energy_rate, &gas.density, &gas.grad_h,
                         &gas.balsara, &gas.viscosity, &gas.auxiliary})
      *value = random.single(0.1, 1);
    gas.h_rate = random.single(-1, 1);
    gas.bin = static_cast<Bin>(48 + random.below(6));
  }
  return all;
}

}  // namespace starling::test
