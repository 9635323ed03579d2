#include "step/gravity/smooth_fields.hpp"

#include <utility>

#include "space/periodic.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {

SmoothFields::SmoothFields(const Runtime& runtime, Domain& domain, const StepContext& now,
                           const Nesting& nesting, Dataflow& flow, CellArray<KickCell>& kicks)
    : runtime_(runtime),
      domain_(domain),
      now_(now),
      flow_(flow),
      kicks_(kicks),
      nested_(runtime, domain, now, nesting, kicks) {
  const PhysicsSettings& physics = now.physics;
  if (!physics.has_mesh()) return;
  mesh_.emplace(physics.gravity->mesh_side, physics.simulation_box.size.x,
                mesh::Band{nesting.truncation(0)->cut}, physics.gravity->newton, runtime.world,
                !runtime.memory.is_lean());
}

void SmoothFields::add(std::span<const CellId> active) {
  if (!mesh_ && !now_.physics.potential) return;
  std::vector<tasks::TaskId> deliveries;
  if (now_.solves_mesh()) deliveries = add_mesh_solve();
  nested_.add(flow_, deliveries);
  for (std::size_t i = 0; i < deliveries.size(); ++i)
    flow_.adopt(DataId::mesh, domain_.tree.cells_in(domain_.tree.own_top_leaves()[i]), deliveries[i]);
  flow_.add({.kind = "smooth fields", .cost = 20, .reads = {{DataId::mesh}}, .writes = {DataId::gravity}},
            active, [this](CellId id, tasks::WorkerId) { complete(id); });
}

// All particles are active on such a step.
std::vector<tasks::TaskId> SmoothFields::add_mesh_solve() {
  const GlobalTree& tree = domain_.tree;
  // The mesh's arrays are too large for the gaps that earlier work has left. Only one thread can hand those
  // back, so it starts first, and the others do not wait for it.
  flow_.graph().add({.kind = "release", .awaited = true},
                    [this](tasks::WorkerId) { runtime_.memory.release_between_phases(); });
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
  return mesh_->add_tasks(flow_.graph(), flow_.mailbox(), top_leaves, tree.whole().mass, fill, deliver);
}

void SmoothFields::complete(CellId id) const {
  const Cell& cell = domain_.cell(id);
  const PhysicsSettings& physics = now_.physics;
  if (!physics.gravity) kicks_[id].field.assign(cell.particles.size(), {});
  // What this adds for inactive particles is never read.
  const auto add = [&](std::span<const AccelerationAndPotential> part) {
    for (std::size_t i = 0; i < part.size(); ++i) kicks_[id].field[i] += part[i];
  };
  add(now_.solves_mesh() ? kicks_[id].mesh : cell.held_mesh);
  add(std::exchange(kicks_[id].nested, {}));
  if (!physics.potential) return;
  std::size_t next = 0;
  cell.particles.for_each([&](const auto& particle) {
    AccelerationAndPotential& field = kicks_[id].field[next++];
    if (!now_.before.is_active(particle)) return;
    const Vec3d position = space::wrap(physics.simulation_box, time::predict_position(particle, now_.before));
    const Vec3d given = physics.potential->at(position, now_.time).acceleration;
    for (int axis = 0; axis < physics.simulation_box.dimension; ++axis) {
      field.acceleration[axis] += static_cast<float>(given[axis]);
    }
  });
}

}  // namespace starling::engine
