#include "step/displacement.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "comm/ordered_sum.hpp"
#include "physics/gravity/gravity.hpp"

namespace starling::engine {
namespace {

constexpr double no_limit = std::numeric_limits<double>::infinity();

struct Speeds {
  double count = 0, squares = 0;
  double least_mass = no_limit;

  void add(const Speeds& other) {
    count += other.count;
    squares += other.squares;
    least_mass = std::min(least_mass, other.least_mass);
  }
  void add(const Body& body) {
    add(Speeds{1, dot(body.velocity, body.velocity), body.mass > 0 ? body.mass : no_limit});
  }

  /// The drift in which the r.m.s. speed crosses the separation at this mean density, or `longest`.
  [[nodiscard]] double crossing(double density, double longest) const {
    if (squares == 0) return no_limit;
    return std::min(std::cbrt(least_mass / density), longest) / std::sqrt(squares / count);
  }
};

struct AllSpeeds {
  Speeds baryons, dark_matter;

  void operator+=(const AllSpeeds& other) {
    baryons.add(other.baryons);
    dark_matter.add(other.dark_matter);
  }
};

AllSpeeds measure(const Domain& domain, const StepContext& now, CellId id) {
  AllSpeeds speeds;
  for (const Body& gas : domain.cell(id).particles.gas()) speeds.baryons.add(gas);
  for_each_without_pressure(domain.cell(id).particles, [&](const auto& table) {
    for (const Body& body : table) {
      if (body.type == Type::dark_matter) speeds.dark_matter.add(body);
      if (body.type == Type::star && !now.physics.cosmology->displacement_of_gas_only)
        speeds.baryons.add(body);
    }
  });
  return speeds;
}

double displacement_step(const Runtime& runtime, const Domain& domain, const StepContext& now) {
  const std::span<const CellId> own = domain.tree.own_cells();
  std::vector<AllSpeeds> cells(own.size());
  runtime.scheduler.for_each({.kind = "plan", .cost = 2e3}, own.size(), [&](std::size_t i, tasks::WorkerId) {
    cells[i] = measure(domain, now, own[i]);
  });
  comm::OrderedSum<AllSpeeds> sum;
  for (std::size_t i = 0; i < own.size(); ++i) sum.add(domain.tree.number(own[i]), cells[i]);
  const AllSpeeds all = sum.total(runtime.world);

  const PhysicsSettings& physics = now.physics;
  const CosmologySettings& cosmology = *physics.cosmology;
  const double split =
      physics.has_mesh() ? gravity::split_scale(*physics.gravity, physics.simulation_box) : no_limit;
  const double a = now.before.scale_factor;
  return cosmology.max_displacement * a * a *
         std::min(all.baryons.crossing(cosmology.baryons * cosmology.critical_density, split),
                  all.dark_matter.crossing(cosmology.cdm * cosmology.critical_density, split));
}

}  // namespace

Bin choose_longest_bin(const Runtime& runtime, const Domain& domain, const StepContext& now) {
  const time::Clock& clock = now.before;
  if (!now.physics.cosmology) return now.timeline.next_bin(no_limit, 0, clock.active);
  const double step =
      std::max(now.timeline.measure(displacement_step(runtime, domain, now), clock), now.physics.time.dt_min);
  return now.timeline.next_bin(step, 0, clock.active);
}

}  // namespace starling::engine
