#pragma once

#include <span>

#include "module/step_context.hpp"
#include "particles/schema.hpp"

namespace starling::engine {

/// The present, as modules see it. Values are in the user's internal units.
struct Moment {
  /// `field_units` are the schema's. `present` is the clock by which the particles know this moment.
  Moment(const StepContext& context, const time::Clock& present, std::span<const double> field_units);

  double time, scale_factor, hubble_rate;
  double date;               ///< The scale factor with cosmology, and otherwise the time.
  double last_scale_factor;  ///< At the step before.
  double softening;          ///< Of gas, stars and black holes: comoving and Plummer-equivalent, or 0.

  [[nodiscard]] double redshift() const { return 1 / scale_factor - 1; }

  // For the engine.
  [[nodiscard]] double potential_of(const Body& particle,
                                    const Vec3d& position) const;  ///< With the external one.
  const StepContext& now;
  const time::Clock& clock;
  const Schema& schema;
  std::span<const double> units;
  double density_unit, energy_unit, velocity_unit;  ///< From stored values to physical ones.
};

}  // namespace starling::engine
