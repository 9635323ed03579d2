#include "step/gravity/smooth_fields.hpp"

#include <utility>

#include "numa/release.hpp"
#include "space/periodic.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {

SmoothFields::SmoothFields(Rank& rank, Dataflow& flow) : rank_(rank), flow_(flow) {
  const PhysicsSettings& physics = rank.physics;
  if (!physics.has_mesh()) return;
  mesh_.emplace(physics.gravity->mesh_side, physics.simulation_box.size.x,
                gravity::split_scale(*physics.gravity, physics.simulation_box), physics.gravity->newton,
                rank.world);
}

void SmoothFields::add(std::span<const CellId> active) {
  if (!mesh_ && !rank_.physics.potential) return;
  if (rank_.solves_mesh()) add_mesh_solve();
  flow_.add({.kind = "smooth fields", .cost = 20, .reads = {{DataId::mesh}}, .writes = {DataId::gravity}},
            active, [this](CellId id, tasks::WorkerId) { complete(rank_.cell(id)); });
}

// All particles are active on such a step.
void SmoothFields::add_mesh_solve() {
  const GlobalTree& tree = rank_.tree;
  // The mesh's arrays are too large for the gaps that the last step has left, with gas or without.
  if (rank_.uses_wavefront(tree.whole().count / rank_.world.size())) numa::release_freed_memory();
  std::vector<mesh::TopLeaf> top_leaves;
  top_leaves.reserve(tree.topology().top_leaves());
  for (TopLeafId id = 0; id < tree.topology().top_leaves(); ++id) {
    top_leaves.push_back({tree.owner(id), tree[id].box.at(rank_.now.since_rebuild)});
  }
  const auto fill = [this](TopLeafId top_leaf, std::vector<mesh::Mass>& masses) {
    masses.reserve(rank_.tree[top_leaf].count);
    for (const CellId id : rank_.tree.cells_in(top_leaf)) {
      rank_.cell(id).particles.for_each([&](const auto& particle) {
        masses.push_back({time::predict_position(particle, rank_.now.before), particle.mass});
      });
    }
  };
  const auto deliver = [this](TopLeafId top_leaf, std::span<const AccelerationAndPotential> field) {
    for (auto next = field.begin(); const CellId id : rank_.tree.cells_in(top_leaf)) {
      const auto first = std::exchange(next, next + static_cast<std::ptrdiff_t>(rank_.tree[id].count));
      rank_.cell(id).mesh_field.assign(first, next);
    }
  };
  const std::vector<tasks::TaskId> deliveries =
      mesh_->add_tasks(flow_.graph(), flow_.mailbox(), top_leaves, tree.whole().mass, fill, deliver);
  for (std::size_t i = 0; const TopLeafId top_leaf : tree.own_top_leaves())
    flow_.adopt(DataId::mesh, tree.cells_in(top_leaf), deliveries[i++]);
}

void SmoothFields::complete(Cell& cell) const {
  const PhysicsSettings& physics = rank_.physics;
  if (!physics.gravity) cell.field.assign(cell.particles.size(), {});
  const std::span<const AccelerationAndPotential> mesh =
      rank_.solves_mesh() ? cell.mesh_field : cell.held_mesh;
  std::size_t next = 0;
  cell.particles.for_each([&](const auto& particle) {
    const std::size_t i = next++;
    if (!rank_.now.before.is_active(particle)) return;
    AccelerationAndPotential& field = cell.field[i];
    if (mesh_) {
      field.acceleration += mesh[i].acceleration;
      field.potential += mesh[i].potential;
    }
    if (!physics.potential) return;
    const Vec3d position =
        space::wrap(physics.simulation_box, time::predict_position(particle, rank_.now.before));
    const Vec3d given = physics.potential->at(position, rank_.now.time).acceleration;
    for (int axis = 0; axis < physics.simulation_box.dimension; ++axis) {
      field.acceleration[axis] += static_cast<float>(given[axis]);
    }
  });
}

}  // namespace starling::engine
