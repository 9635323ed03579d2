#include "step/gravity/smooth_fields.hpp"

#include <utility>

#include "physics/gravity/gravity.hpp"
#include "space/periodic.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {

SmoothFields::SmoothFields(const Runtime& runtime, Domain& domain, const StepContext& now, Dataflow& flow,
                           CellArray<KickCell>& kicks)
    : runtime_(runtime), domain_(domain), now_(now), flow_(flow), kicks_(kicks) {
  const PhysicsSettings& physics = now.physics;
  if (!physics.has_mesh()) return;
  mesh_.emplace(physics.gravity->mesh_side, physics.simulation_box.size.x,
                gravity::split_scale(*physics.gravity, physics.simulation_box), physics.gravity->newton,
                runtime.world, !runtime.memory.is_lean());
}

void SmoothFields::add(std::span<const CellId> active) {
  if (!mesh_ && !now_.physics.potential) return;
  if (now_.solves_mesh()) add_mesh_solve();
  flow_.add({.kind = "smooth fields", .cost = 20, .reads = {{DataId::mesh}}, .writes = {DataId::gravity}},
            active, [this](CellId id, tasks::WorkerId) { complete(id); });
}

// All particles are active on such a step.
void SmoothFields::add_mesh_solve() {
  const GlobalTree& tree = domain_.tree;
  // The mesh's arrays are too large for the gaps that the last step has left, with gas or without.
  runtime_.memory.release_between_phases();
  std::vector<mesh::TopLeaf> top_leaves;
  top_leaves.reserve(tree.topology().top_leaves());
  for (TopLeafId id = 0; id < tree.topology().top_leaves(); ++id) {
    top_leaves.push_back({tree.owner(id), tree[id].box.at(now_.since_rebuild)});
  }
  const auto fill = [this](TopLeafId top_leaf, std::vector<mesh::Mass>& masses) {
    masses.reserve(domain_.tree[top_leaf].count);
    for (const CellId id : domain_.tree.cells_in(top_leaf)) {
      domain_.cell(id).particles.for_each([&](const auto& particle) {
        masses.push_back({time::predict_position(particle, now_.before), particle.mass});
      });
    }
  };
  const auto deliver = [this](TopLeafId top_leaf, std::span<const AccelerationAndPotential> field) {
    for (auto next = field.begin(); const CellId id : domain_.tree.cells_in(top_leaf)) {
      const auto first = std::exchange(next, next + static_cast<std::ptrdiff_t>(domain_.tree[id].count));
      kicks_[id].mesh.assign(first, next);
    }
  };
  const std::vector<tasks::TaskId> deliveries =
      mesh_->add_tasks(flow_.graph(), flow_.mailbox(), top_leaves, tree.whole().mass, fill, deliver);
  for (std::size_t i = 0; const TopLeafId top_leaf : tree.own_top_leaves())
    flow_.adopt(DataId::mesh, tree.cells_in(top_leaf), deliveries[i++]);
}

void SmoothFields::complete(CellId id) const {
  const Cell& cell = domain_.cell(id);
  const PhysicsSettings& physics = now_.physics;
  if (!physics.gravity) kicks_[id].field.assign(cell.particles.size(), {});
  const std::span<const AccelerationAndPotential> mesh =
      now_.solves_mesh() ? kicks_[id].mesh : cell.held_mesh;
  std::size_t next = 0;
  cell.particles.for_each([&](const auto& particle) {
    const std::size_t i = next++;
    if (!now_.before.is_active(particle)) return;
    AccelerationAndPotential& field = kicks_[id].field[i];
    if (mesh_) {
      field.acceleration += mesh[i].acceleration;
      field.potential += mesh[i].potential;
    }
    if (!physics.potential) return;
    const Vec3d position = space::wrap(physics.simulation_box, time::predict_position(particle, now_.before));
    const Vec3d given = physics.potential->at(position, now_.time).acceleration;
    for (int axis = 0; axis < physics.simulation_box.dimension; ++axis) {
      field.acceleration[axis] += static_cast<float>(given[axis]);
    }
  });
}

}  // namespace starling::engine
