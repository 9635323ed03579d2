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
  parameters.refuse_undeclared_keys("BoundaryParticles", "If it describes a jet, Starling has none.");
  const auto refuse_new_ids = [&](std::string_view key, bool is_on) {
    if (is_on)
      parameters.refuse(
          key, "That gives particles new IDs, by which BoundaryParticles would pick the wrong ones.");
  };
  for (const char* key : {"InitialConditions:remap_ids", "InitialConditions:generate_gas_in_ics"})
    refuse_new_ids(key, parameters.flag(key));
  refuse_new_ids("InitialConditions:replicate", parameters.integer("InitialConditions:replicate") > 1);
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
