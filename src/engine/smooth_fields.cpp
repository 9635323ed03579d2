#include "engine/smooth_fields.hpp"

#include <utility>

#include "numa/release.hpp"
#include "space/periodic.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {

SmoothFields::SmoothFields(Rank& rank, Dataflow& flow) : rank_(rank), flow_(flow) {
  const Physics& physics = rank.physics;
  if (!physics.has_mesh()) return;
  mesh_.emplace(physics.gravity->mesh_side, physics.domain.size.x,
                gravity::split_scale(*physics.gravity, physics.domain), physics.gravity->newton, rank.world);
}

void SmoothFields::add(std::span<const CellId> active) {
  if (!mesh_ && !rank_.physics.potential) return;
  if (rank_.solves_mesh()) add_mesh_solve();
  flow_.add({.kind = "smooth fields", .cost = 20, .reads = {{Field::mesh}}, .writes = {Field::gravity}},
            active, [this](CellId id, tasks::WorkerId) { complete(rank_.cell(id)); });
}

// All particles are active on such a step.
void SmoothFields::add_mesh_solve() {
  const Atlas& atlas = rank_.atlas;
  // The mesh's arrays are too large for the gaps that the last step has left, with gas or without.
  if (rank_.sweeps(atlas.whole().count / rank_.world.size())) numa::release_freed_memory();
  std::vector<mesh::Block> blocks;
  blocks.reserve(atlas.tree().blocks());
  for (BlockId id = 0; id < atlas.tree().blocks(); ++id) {
    blocks.push_back({atlas.owner(id), atlas[id].box.at(rank_.now.since_rebuild)});
  }
  const auto fill = [this](BlockId block, std::vector<mesh::Mass>& masses) {
    masses.reserve(rank_.atlas[block].count);
    for (const CellId id : rank_.atlas.cells_in(block)) {
      rank_.cell(id).particles.for_each([&](const auto& particle) {
        masses.push_back({time::predict_position(particle, rank_.now.before), particle.mass});
      });
    }
  };
  const auto deliver = [this](BlockId block, std::span<const mesh::Field> field) {
    for (auto next = field.begin(); const CellId id : rank_.atlas.cells_in(block)) {
      const auto first = std::exchange(next, next + static_cast<std::ptrdiff_t>(rank_.atlas[id].count));
      rank_.cell(id).mesh_field.assign(first, next);
    }
  };
  const std::vector<tasks::TaskId> deliveries =
      mesh_->add_tasks(flow_.graph(), flow_.mailbox(), blocks, atlas.whole().mass, fill, deliver);
  for (std::size_t i = 0; const BlockId block : atlas.own_blocks())
    flow_.adopt(Field::mesh, atlas.cells_in(block), deliveries[i++]);
}

void SmoothFields::complete(Cell& cell) const {
  const Physics& physics = rank_.physics;
  if (!physics.gravity) cell.field.assign(cell.particles.size(), {});
  const std::span<const mesh::Field> mesh = rank_.solves_mesh() ? cell.mesh_field : cell.held_mesh;
  std::size_t next = 0;
  cell.particles.for_each([&](const auto& particle) {
    const std::size_t i = next++;
    if (!rank_.now.before.is_active(particle)) return;
    gravity::Field& field = cell.field[i];
    if (mesh_) {
      field.acceleration += mesh[i].acceleration;
      field.potential += mesh[i].potential;
    }
    if (!physics.potential) return;
    const Vec3d position = space::wrap(physics.domain, time::predict_position(particle, rank_.now.before));
    const Vec3d given = physics.potential->at(position, rank_.now.time).acceleration;
    for (int axis = 0; axis < physics.domain.dimension; ++axis) {
      field.acceleration[axis] += static_cast<float>(given[axis]);
    }
  });
}

}  // namespace starling::engine
