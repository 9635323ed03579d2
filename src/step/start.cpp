#include "step/start.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "module/step_plan.hpp"
#include "physics/gravity/gravity.hpp"
#include "physics/hydro/thermodynamics.hpp"
#include "space/periodic.hpp"

namespace starling::engine {
namespace {

StepContext context_at_start_of(const DateRange& dates, PhysicsSettings physics) {
  // No angle bounds the error of expanding the truncated force.
  if (physics.has_mesh()) physics.gravity->geometric = false;
  StepContext now{.given = physics, .physics = physics, .timeline = timeline_over(dates, physics)};
  now.time = now.timeline.time_at(0);
  now.stand_at({});
  return now;
}

/// Whether no gas particle has over twice the mass of another.
bool has_like_masses(std::span<const GasParticle> particles, const comm::World& world) {
  std::array extremes{0.0, std::numeric_limits<double>::lowest()};
  for (const GasParticle& gas : particles)
    extremes = {std::max<double>(extremes[0], gas.mass), std::max<double>(extremes[1], -gas.mass)};
  world.max(extremes);
  return extremes[0] <= -2 * extremes[1];
}

/// Of the collisionless particles, some of which have a softening that grows with their mass.
double widest_softening(const PhysicsSettings& physics, const Particles& particles,
                        const comm::World& world) {
  const GravitySettings first = *physics.at(physics.cosmology ? physics.time.begin : 1).gravity;
  double widest = 0;
  for (const Body& body : particles.collisionless())
    widest = std::max<double>(widest, gravity::softening_of(first, body));
  world.max({&widest, 1});
  world.together([&] {
    if (gravity::fits_in_box(widest * (1 - 1e-6), physics.simulation_box)) return;
    throw InputError(
        "The heaviest particle of type 2 has a softening of {:g}, whose kernel is wider than the periodic "
        "box. "
        "Lower Gravity:softening_ratio_background.",
        widest * physics.units.length);
  });
  return widest;
}

}  // namespace

Runtime make_runtime(const comm::World& world, tasks::Scheduler& scheduler, const ParallelOptions& parallel,
                     const Observer& observer, const ParticleCounts& counts) {
  std::uint64_t threads = scheduler.workers();
  world.sum({&threads, 1});
  const std::uint64_t particles = counts.gas + counts.collisionless;
  const std::uint64_t bytes = counts.gas * sizeof(GasParticle) + counts.collisionless * sizeof(Body);
  const std::optional<std::uint64_t> modelled = observer.modelled_threads(particles);
  // A model measures the cells' data after their tasks, when a wavefront has freed them. It would also hold
  // up all ranks for each moment in which a recorded task lost its core.
  const std::uint64_t wavefront_above =
      modelled ? std::numeric_limits<std::uint64_t>::max() : parallel.sweep_above * threads / world.size();
  return {.world = world,
          .scheduler = scheduler,
          .job = {world.size(), threads},
          .memory = {*parallel.allocator, particles / world.size(), bytes / world.size(), wavefront_above},
          .shares_cores = parallel.shares_cores || modelled,
          .modelled_threads = modelled};
}

StepContext first_context(PhysicsSettings physics, const Particles& particles, const comm::World& world) {
  if (physics.hydro && has_like_masses(particles.gas(), world) && physics.plan->splittings.empty())
    physics.hydro->most_correction = HydroSettings::no_bound;
  if (physics.has_mesh()) physics.keep_softening_off_mesh(widest_softening(physics, particles, world));
  return context_at_start_of({physics.time.begin, physics.time.end}, physics);
}

StepContext resumed_context(const PhysicsSettings& given, const DateRange& timeline,
                            const SavedState& saved) {
  PhysicsSettings physics = given.in(saved.units);
  if (physics.hydro) physics.hydro->most_correction = saved.most_correction;
  if (physics.has_mesh()) physics.keep_softening_off_mesh(saved.widest_softening);
  const double unit = physics.date_unit();
  StepContext now = context_at_start_of({timeline.begin / unit, timeline.end / unit}, physics);
  now.step = saved.steps;
  now.time = saved.time;
  now.longest = saved.longest;
  now.timeline.cover(saved.longest);
  now.stand_at(saved.present);
  return now;
}

time::Timeline timeline_over(const DateRange& dates, const PhysicsSettings& physics) {
  return time::Timeline({dates.begin, dates.end, physics.time.dt_min, physics.time.dt_max}, physics.cosmology,
                        physics.hydro.value_or(HydroSettings{}).gamma);
}

Particles to_comoving(const StepContext& now, Particles particles) {
  if (!now.physics.cosmology) return particles;
  const auto a = static_cast<float>(now.before.scale_factor);
  for (std::size_t i = 0; i < particles.size(); ++i) particles[i].velocity = particles[i].velocity * a;
  if (now.physics.hydro && !now.physics.initial_form.entropy) {
    const float factor = std::pow(a, 3 * now.physics.hydro->gamma - 3);
    for (GasParticle& gas : particles.gas()) gas.energy *= factor;
  }
  return particles;
}

Particles particles_at(const Domain& domain, const StepContext& now, double date) {
  const time::Clock clock = now.timeline.clock(now.tick, now.tick_at(date));
  const PhysicsSettings physics = now.given.at(clock.scale_factor);
  const StepPlan& plan = *physics.plan;
  const auto a = static_cast<float>(clock.scale_factor);
  const auto add = [&]<class Record>(Table<Record>& all, const Table<Record>& table) {
    for (std::size_t i = 0; i < table.size(); ++i) {
      const Record& old = table[i];
      if (Record::species != GasParticle::species && old.type == Type::removed) continue;
      all.append(old, table.row(i));
      Record& fresh = all.back();
      fresh.position = space::wrap(physics.simulation_box, time::predict_position(old, clock));
      fresh.velocity = time::predict_velocity(old, clock) * (1 / a);
      fresh.gravity = {};
      fresh.bin = fresh.last_bin = 0;
      if constexpr (Record::species == GasParticle::species) {
        const HydroSettings& hydro = *physics.hydro;
        const time::GasPrediction state = sph::predict(hydro, old, clock);
        fresh.energy =
            sph::thermal_energy(hydro, state.energy, state.density) * std::pow(a, 3 - 3 * hydro.gamma);
        fresh.density = state.density;
        fresh.acceleration = {};
        fresh.h_rate = fresh.energy_rate = fresh.divergence_rate = 0;
      }
      const auto owed = Record::species == Stellar::species ? plan.stellar_owed_time : plan.owed_time;
      if (owed && Record::species != Body::species)
        plan.schema[*owed].in(all, all.size() - 1) += static_cast<float>(clock.elapsed[old.bin].time);
    }
  };
  Particles particles;
  for (const CellId id : domain.tree.own_cells())
    for_each_species(add, particles, std::as_const(domain.cell(id).particles));
  return particles;
}

// In a periodic box, a particle's own images fill a kernel that is eta times the side of the box.
// In open space, a handful of particles never add up to the wanted number of neighbours. Counted by mass,
// neither may any number of light ones around a heavy one.
float largest_useful_h(const StepContext& now, const Summary& whole) {
  constexpr float unlimited = std::numeric_limits<float>::infinity();
  const std::optional<HydroSettings>& hydro = now.given.hydro;
  if (!hydro) return unlimited;
  if (const SimulationBox& simulation_box = now.physics.simulation_box; simulation_box.periodic) {
    const double side = std::pow(space::volume_of(simulation_box), 1.0 / simulation_box.dimension);
    return static_cast<float>(std::max(1.25 * hydro->eta * side, now.physics.hydro->h_min));
  }
  const float most_weight = hydro->kernel.central_weight() * static_cast<float>(whole.gas_count);
  if (!hydro->mass_weighted && most_weight > hydro->kernel.wanted_weight(hydro->eta)) return unlimited;
  const double extent = std::max(whole.box.at(0).longest_side(), norm(now.physics.simulation_box.size));
  return static_cast<float>(std::max(extent, hydro->h_min));
}

}  // namespace starling::engine
