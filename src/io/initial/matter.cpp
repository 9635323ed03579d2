#include "io/initial/matter.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "io/species.hpp"

namespace starling::io {

void generate_gas(Particles& particles, const WorkingUnits& units, const RunInfo& run, double energy) {
  const CosmologySettings& cosmology = *run.cosmology;
  const double matter = cosmology.cdm + cosmology.baryons;
  const double share = cosmology.baryons / matter;
  for (const Field& field : run.schema.fields()) {
    if (field.input == Input::always && field.species[GasParticle::species])
      throw InputError("The gas of InitialConditions:generate_gas_in_ics has no values for the field {}.",
                       field.name);
  }
  std::size_t next = particles.gas().size();
  run.schema.grow(particles.gas(),
                  std::ranges::count(particles.collisionless(), Type::dark_matter, &Body::type), units);
  for (std::size_t i = particles.gas().size(); i < particles.size(); ++i) {
    Body& collisionless = particles[i];
    if (collisionless.id > std::numeric_limits<std::uint64_t>::max() / 2) {
      throw InputError(
          "The ID {} leaves no room in 64 bits for InitialConditions:generate_gas_in_ics. Set "
          "InitialConditions:remap_ids to 1 to number the particles afresh.",
          collisionless.id);
    }
    collisionless.id *= 2;
    if (collisionless.type != Type::dark_matter) continue;

    const double separation =
        std::cbrt(collisionless.mass / (matter * cosmology.critical_density / units.density()));
    GasParticle& gas = particles.gas()[next++];
    static_cast<Body&>(gas) = collisionless;
    gas.type = Type::gas;
    gas.id += 1;
    gas.energy = static_cast<float>(energy / units.specific_energy());
    gas.mass = static_cast<float>(share * collisionless.mass);
    gas.position -= Vec3d::all((1 - share) * separation / 2);
    collisionless.mass = static_cast<float>((1 - share) * collisionless.mass);
    collisionless.position += Vec3d::all(share * separation / 2);
  }
}

void check_omegas(const Particles& particles, const WorkingUnits& units, const RunInfo& run,
                  const comm::World& world) {
  const CosmologySettings& cosmology = *run.cosmology;
  const Vec3d& box = run.simulation_box.size;
  const double critical_mass = cosmology.critical_density * box.x * box.y * box.z / units.mass;
  std::vector<ByType<double>> mine(1);
  particles.for_each([&](const Body& p) { mine[0].at(static_cast<std::size_t>(p.type)) += p.mass; });
  ByType<double> omegas{};
  for (const ByType<double>& masses : world.all_gather(mine)) {
    for (const std::size_t type : simulated_types) omegas.at(type) += masses.at(type) / critical_mass;
  }

  const auto check = [](std::string_view name, double found, double given) {
    if (std::abs(found - given) <= 1e-3) return;
    throw InputError(
        "The particles' masses make {} = {:.5g}, but the section Cosmology has {:.5g}. Check the units, the "
        "flags that choose the particle types, and, for a file in GADGET's conventions, both "
        "InitialConditions:cleanup_h_factors and InitialConditions:cleanup_velocity_factors.",
        name, found, given);
  };
  world.together([&] {
    const double baryons = omegas[gas_type] + omegas[star_type] + omegas[black_hole_type];
    check("Omega_cdm + Omega_b", baryons + omegas[dark_type] + omegas[background_type],
          cosmology.cdm + cosmology.baryons);

    // Collisionless particles stand for baryons too in a run without gas, and in a zoom's background.
    if (!run.hydro || omegas[background_type] > 0) return;
    check("Omega_b", baryons, cosmology.baryons);
    check("Omega_cdm", omegas[dark_type], cosmology.cdm);
  });
}

}  // namespace starling::io
