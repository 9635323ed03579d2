#include "module/moment.hpp"

#include <cmath>

#include "module/step_plan.hpp"
#include "space/periodic.hpp"

namespace starling::engine {

Moment::Moment(const StepContext& context, const time::Clock& present, std::span<const double> field_units)
    : time(context.time * context.physics.units.time),
      scale_factor(present.scale_factor),
      hubble_rate(present.hubble_rate / context.physics.units.time),
      date(context.date()),
      last_scale_factor(context.physics.cosmology ? context.timeline.date_at(context.before.last) : 1),
      softening(context.physics.gravity
                    ? context.physics.gravity->gas_softening * context.physics.units.length
                    : 0),
      now(context),
      clock(present),
      schema(context.physics.plan->schema),
      units(field_units),
      density_unit(context.physics.units.density(context.physics.simulation_box.dimension) /
                   std::pow(scale_factor, context.physics.simulation_box.dimension)),
      energy_unit(
          context.physics.units.specific_energy() *
          std::pow(scale_factor, 3 - 3.0 * (context.physics.hydro ? context.physics.hydro->gamma : 1))),
      velocity_unit(context.physics.units.velocity() / scale_factor) {}

double Moment::potential_of(const Body& particle, const Vec3d& position) const {
  const PhysicsSettings& physics = now.physics;
  const double external =
      physics.potential
          ? physics.potential->at(space::wrap(physics.simulation_box, position), now.time).potential
          : 0;
  return physics.units.specific_energy() * (particle.potential + external);
}

}  // namespace starling::engine
