// Walls made of particles: those with the lowest IDs act on the others, but do not respond.
#include "physics/modules/list.hpp"

namespace starling::modules {
namespace {

const Key max_id_key(
    "BoundaryParticles:boundary_particle_max_id", required,
    "Particles with this ID or a lower one are [boundary particles](physics.md#boundary-particles)",
    {0, 0x1p53});
const Key fixed_key("BoundaryParticles:enable_fixed_position", "0",
                    "Hold them at rest. Otherwise they keep their velocities");
const Key hydro_key("BoundaryParticles:enable_hydro_acceleration", "0",
                    "Let them feel pressure and viscosity");
const Key gravity_key("BoundaryParticles:enable_grav_acceleration", "0", "Let them feel gravity");

void add_boundary(Parameters& parameters, const Units& /*units*/, engine::StepPlan& plan) {
  if (parameters.has_undeclared_key("BoundaryParticles")) {
    parameters.refuse(
        max_id_key,
        "Its section has keys beyond the four that `starling --keys` lists. If they describe a jet, "
        "Starling has none. Correct or remove them.");
  }
  const double max_id = parameters.real(max_id_key);
  const bool is_fixed = parameters.flag(fixed_key);
  const bool feels_hydro = parameters.flag(hydro_key), feels_gravity = parameters.flag(gravity_key);
  if (is_fixed && (feels_hydro || feels_gravity))
    parameters.refuse(fixed_key, "Then enable_hydro_acceleration and enable_grav_acceleration must be 0.");
  if (!(max_id >= 0)) return;

  plan.constrain([=, last = static_cast<std::uint64_t>(max_id)](const engine::Kick& particle) {
    if (particle.id > last) return;
    if (!feels_hydro) particle.hydro_acceleration = {};
    if (!feels_gravity) particle.gravity = {};
    if (is_fixed) particle.velocity = {};
  });
}

}  // namespace

extern constexpr Module boundary_particles{
    .section = "BoundaryParticles", .needs_gas = false, .add = add_boundary};

}  // namespace starling::modules
