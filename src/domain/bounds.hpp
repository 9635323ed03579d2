#pragma once

#include <limits>
#include <optional>

#include "base/physics.hpp"
#include "particles/particles.hpp"
#include "physics/hydro/settings.hpp"
#include "space/box.hpp"
#include "time/timeline.hpp"

namespace starling::engine {

/// The next step of some particles.
struct NextStep {
  Bin active;
  double ahead;  ///< As a factor of the drift.
};

/// Of particles at one moment. The due ones are those that are active in the next step.
struct Bounds {
  space::Box positions, velocities;
  space::Box kernels;                  ///< At the largest that they can be predicted within their steps.
  float support = 0, due_support = 0;  ///< Likewise.
  space::Box due;                      ///< Where they will be.
  double least_due_gravity = std::numeric_limits<double>::infinity();
};

Bounds bounds_of(const Particles& particles, const std::optional<HydroSettings>& hydro,
                 const time::Clock& clock, const NextStep& next);

}  // namespace starling::engine
