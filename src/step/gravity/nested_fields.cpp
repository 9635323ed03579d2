#include "step/gravity/nested_fields.hpp"

#include <algorithm>

#include "space/periodic.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {

// The meshes deliver in turn, so that their sum has one order.
void NestedFields::add(Dataflow& flow, std::vector<tasks::TaskId>& deliveries) {
  solvers_.resize(std::max(solvers_.size(), nesting_.meshes().size()));
  for (std::size_t level = 0; level < nesting_.meshes().size(); ++level) {
    std::vector<tasks::TaskId> later = add_solve(flow, level);
    for (std::size_t i = 0; i < deliveries.size(); ++i) flow.graph().depend(deliveries[i], later[i]);
    deliveries = std::move(later);
  }
}

Vec3d NestedFields::nearest_image(const NestedMesh& mesh, const Vec3d& point) const {
  return mesh.targets.contains(point) ? point : point + nesting_.shift_towards(mesh, point);
}

void NestedFields::for_each_target(std::size_t level, TopLeafId top_leaf, const auto& visit) const {
  for (const CellId id : domain_.tree.cells_in(top_leaf)) {
    if (domain_.tree[id].lowest > now_.before.active || nesting_.depth_of(id) <= level) continue;
    std::size_t index = 0;
    domain_.cell(id).particles.for_each([&](const auto& particle) {
      if (now_.before.is_active(particle)) visit(id, index, particle);
      ++index;
    });
  }
}

std::vector<tasks::TaskId> NestedFields::add_solve(Dataflow& flow, std::size_t level) {
  const NestedMesh& mesh = nesting_.meshes()[level];
  const auto fill = [this, &mesh](TopLeafId top_leaf, std::vector<mesh::Mass>& masses) {
    list_sources(mesh, top_leaf, masses);
  };
  const auto choose = [this, &mesh, level](TopLeafId top_leaf, std::vector<mesh::Mass>& targets) {
    for_each_target(level, top_leaf, [&](CellId, std::size_t, const auto& particle) {
      targets.push_back({nearest_image(mesh, time::predict_position(particle, now_.before)), 0});
    });
  };
  const auto deliver = [this, level](TopLeafId top_leaf, std::span<const AccelerationAndPotential> field) {
    auto next = field.begin();
    for_each_target(level, top_leaf, [&](CellId id, std::size_t index, const Body&) {
      std::vector<AccelerationAndPotential>& sums = kicks_[id].nested;
      if (sums.empty()) sums.resize(domain_.tree[id].count);
      sums[index] += *next++;
    });
  };
  std::optional<mesh::LongRange>& solver = solvers_[level];
  if (!solver || solver->side() != mesh.side)
    solver.emplace(mesh.side, mesh.period, mesh.band, now_.physics.gravity->newton, runtime_.world);
  return solver->add_tasks(flow.graph(), flow.mailbox(), clip_top_leaves(mesh), mesh.mass, fill, deliver,
                           choose);
}

std::vector<mesh::TopLeaf> NestedFields::clip_top_leaves(const NestedMesh& mesh) const {
  const GlobalTree& tree = domain_.tree;
  const space::Box sources = mesh.sources();
  std::vector<mesh::TopLeaf> top_leaves;
  top_leaves.reserve(tree.topology().top_leaves());
  for (TopLeafId id = 0; id < tree.topology().top_leaves(); ++id) {
    const space::Box box = tree[id].box.at(now_.since_rebuild);
    space::Box part;
    space::for_each_image(now_.physics.simulation_box, box, sources, [&](const Vec3d& shift) {
      part.add({max(box.low + shift, sources.low), min(box.high + shift, sources.high)});
    });
    top_leaves.push_back({tree.owner(id), mesh.fills_box ? box : part});
  }
  return top_leaves;
}

void NestedFields::list_sources(const NestedMesh& mesh, TopLeafId top_leaf,
                                std::vector<mesh::Mass>& masses) const {
  // Rounding must not let in a particle whose cell or top leaf was found to lie outside.
  const space::Box sources = mesh.sources().widened(-1e-6 * mesh.band.cut);
  for (const CellId id : domain_.tree.cells_in(top_leaf)) {
    if (!nesting_.is_near(mesh, id, mesh.band.outer_cut)) continue;
    domain_.cell(id).particles.for_each([&](const auto& particle) {
      const Vec3d position = nearest_image(mesh, time::predict_position(particle, now_.before));
      if (mesh.fills_box || sources.contains(position)) masses.push_back({position, particle.mass});
    });
  }
}

}  // namespace starling::engine
