#pragma once

#include <cstdint>
#include <span>

#include "base/working_units.hpp"
#include "io/run_info.hpp"
#include "particles/particles.hpp"

namespace starling::io {

/// A particle of the initial conditions, in the user's internal units.
struct SampledParticle {
  std::uint64_t id = 0;
  Type type = Type::dark_matter;
  Vec3d position, velocity;
  double mass = 0, energy = 0;
};

/// Units in which the sample's size, mass and speeds are near 1. Sizes and speeds are medians, so one wild
/// particle does not push the others out of the range of single precision.
WorkingUnits choose_working_units(std::span<const SampledParticle> sample, const InitialForm& form,
                                  const RunInfo& run);

}  // namespace starling::io
