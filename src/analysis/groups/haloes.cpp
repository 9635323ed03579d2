#include "analysis/groups/haloes.hpp"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "analysis/groups/fixed_point.hpp"
#include "analysis/groups/overdensity.hpp"
#include "analysis/groups/routing.hpp"
#include "space/periodic.hpp"
#include "time/cosmology.hpp"

namespace starling::groups {
namespace {

/// Over some of a group's members.
struct Motion {
  std::uint64_t row = 0;
  Vec3<Fixed> momentum;
  double potential = std::numeric_limits<double>::infinity();  ///< Of the most bound member, as are the rest.
  std::uint64_t id = 0;
  Vec3d position;

  void add(const Motion& other) {
    momentum += other.momentum;
    if (std::pair(other.potential, other.id) >= std::pair(potential, id)) return;
    potential = other.potential;
    id = other.id;
    position = other.position;
  }
};

/// What visit_cell(bodies, items) appends for each cell of the view.
template <class Item>
std::vector<Item> collect_from(const io::SnapshotView& view, tasks::Scheduler& scheduler,
                               const auto& visit_cell) {
  return scheduler.collect<Item>(
      {"haloes", 20e3F}, view.cells.size(), [&](std::size_t i, std::vector<Item>& items) {
        io::CellOutput cell{{}, {}, {.state = false}};
        view.fill(view.cells[i], cell);
        cell.collisionless.insert(cell.collisionless.end(), cell.gas.begin(), cell.gas.end());
        visit_cell(cell.collisionless, items);
      });
}

/// Of all particles: the largest momentum, and the largest size of a potential.
std::array<double, 2> find_largest(const io::SnapshotView& view, const comm::World& world,
                                   tasks::Scheduler& scheduler) {
  using Pair = std::array<double, 2>;
  const auto larger = [](const Pair& a, const Pair& b) {
    return Pair{std::max(a[0], b[0]), std::max(a[1], b[1])};
  };
  Pair largest{};
  const auto measure_cell = [&](std::span<const io::BodyOutput> bodies, std::vector<Pair>& items) {
    Pair& most = items.emplace_back();
    for (const io::BodyOutput& body : bodies)
      most =
          larger(most, {body.mass * norm(body.velocity), std::abs(body.potential + body.external_potential)});
  };
  for (const Pair& most : collect_from<Pair>(view, scheduler, measure_cell)) largest = larger(largest, most);
  world.max(largest);
  return largest;
}

void measure_motions(Found& found, const Settings& settings, const SimulationBox& simulation_box,
                     const comm::World& world, tasks::Scheduler& scheduler) {
  Catalogue& catalogue = found.catalogue;
  const auto [momentum, potential] = find_largest(found.view, world, scheduler);
  const Scale scale(momentum);
  catalogue.has_most_bound = potential > 0;

  const auto sum_cell = [&](std::span<const io::BodyOutput> bodies, std::vector<Motion>& motions) {
    std::unordered_map<std::int64_t, std::size_t> index;
    for (const io::BodyOutput& body : bodies) {
      if (body.group == settings.no_group) continue;
      const auto [entry, is_new] = index.try_emplace(body.group, motions.size());
      if (is_new) motions.emplace_back().row = body.group - settings.first_id;
      const Vec3d p = body.mass * body.velocity;
      motions[entry->second].add({0,
                                  {scale.fix(p.x), scale.fix(p.y), scale.fix(p.z)},
                                  body.potential + body.external_potential,
                                  body.id,
                                  space::wrap(simulation_box, body.position)});
    }
  };
  const std::uint64_t share = groups_per_rank(catalogue.total, world.size());
  std::vector<Motion> whole(catalogue.groups.size());
  for (const Motion& part : joined(deliver(world, collect_from<Motion>(found.view, scheduler, sum_cell),
                                           [&](const Motion& motion) { return motion.row / share; })))
    whole[part.row - catalogue.first].add(part);

  for (std::size_t i = 0; Group & group : catalogue.groups) {
    const Motion& motion = whole[i++];
    for (int axis = 0; group.mass > 0 && axis < 3; ++axis)
      group.velocity[axis] = scale.real(motion.momentum[axis]) / group.mass;
    group.most_bound_id = motion.id;
    group.most_bound_position = motion.position;
  }
}

void measure_spheres(Found& found, const SimulationBox& simulation_box, const CosmologySettings& cosmology,
                     const comm::World& world, tasks::Scheduler& scheduler) {
  const double a = found.view.scale_factor;
  const double critical =
      cosmology.critical_density * time::squared_expansion_rate(cosmology, a) * (a * a * a);
  const double mean = cosmology.critical_density * (cosmology.cdm + cosmology.baryons);
  Catalogue& catalogue = found.catalogue;
  catalogue.has_spheres = mean > 0;
  if (!catalogue.has_spheres) return;

  std::vector<Sphere> spheres;
  for (const Group& group : catalogue.groups) {
    for (const OverdensityKind& kind : overdensity_kinds) {
      spheres.push_back({catalogue.has_most_bound ? group.most_bound_position : group.centre,
                         kind.contrast * (kind.is_critical ? critical : mean), group.mass / 8});
    }
  }
  const auto list_cell = [&](std::span<const io::BodyOutput> bodies, std::vector<Point>& points) {
    points.reserve(bodies.size());
    for (const io::BodyOutput& body : bodies)
      points.push_back({space::wrap(simulation_box, body.position), body.id, body.mass});
  };
  const Tree matter(collect_from<Point>(found.view, scheduler, list_cell), scheduler);
  fit_spheres(spheres, matter, Metric(simulation_box), world, scheduler);
  for (auto sphere = spheres.begin(); Group & group : catalogue.groups) {
    for (Overdensity& result : group.spheres) {
      result = {sphere->mass, sphere->radius()};
      ++sphere;
    }
  }
}

}  // namespace

void measure_haloes(Found& found, const Settings& settings, const SimulationBox& simulation_box,
                    const std::optional<CosmologySettings>& cosmology, const comm::World& world,
                    tasks::Scheduler& scheduler) {
  measure_motions(found, settings, simulation_box, world, scheduler);
  if (cosmology && simulation_box.dimension == 3)
    measure_spheres(found, simulation_box, *cosmology, world, scheduler);
}

}  // namespace starling::groups
