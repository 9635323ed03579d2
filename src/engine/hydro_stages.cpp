#include "engine/hydro_stages.hpp"

#include <algorithm>
#include <utility>

#include "engine/step_choice.hpp"
#include "space/periodic.hpp"

namespace starling::engine {

HydroStages::HydroStages(Rank& rank, Dataflow& flow)
    : rank_(rank), flow_(flow), scratch_(rank.scheduler.workers()) {
  flow.share(Field::drifted, [&rank](CellId id, auto& archive) { rank.cell(id).view.drift_part(archive); });
  flow.share(Field::densities,
             [&rank](CellId id, auto& archive) { rank.cell(id).view.density_part(archive); });
  flow.share(Field::switches,
             [&rank](CellId id, auto& archive) { rank.cell(id).view.gradient_part(archive); });
  flow.share(Field::wakes, [&rank](CellId id, auto& archive) { archive(rank.cell(id).pass.wakes); });
}

std::vector<sph::Neighbour> HydroStages::find_neighbours(CellId cell) const {
  const Atlas& atlas = rank_.atlas;
  const space::Box box = atlas[cell].box.at(rank_.now.since_rebuild);
  std::vector<sph::Neighbour> neighbours;
  atlas.tree().walk([&](Atlas::NodeId node) {
    if (atlas[node].gas_count == 0 || !(atlas.is_own(cell) || atlas.is_own(node))) return false;
    const space::Box other = atlas[node].box.at(rank_.now.since_rebuild);
    const double reach = std::max(atlas[cell].support, atlas[node].support);
    bool is_near = false;
    space::for_each_image(rank_.physics.domain, other, box.widened(reach), [&](const Vec3d& shift) {
      if (squared_distance(other.shifted(shift), box) >= reach * reach) return;
      is_near = true;
      if (atlas.tree().is_cell(node)) neighbours.push_back({node, nullptr, shift});
    });
    return is_near;
  });
  return neighbours;
}

void HydroStages::plan(std::span<const CellId> active) {
  const Atlas& atlas = rank_.atlas;
  std::vector<Halo::Reader> readers;
  for (const CellId id : active) {
    if (atlas[id].lowest_gas <= rank_.now.before.active) readers.push_back({id, {}});
  }
  rank_.scheduler.for_each({.kind = "plan", .cost = 4e3}, readers.size(),
                           [&](std::size_t i, tasks::WorkerId) {
                             auto& [id, sources] = readers[i];
                             std::vector<sph::Neighbour> neighbours = find_neighbours(id);
                             for (const sph::Neighbour& image : neighbours) {
                               if (sources.empty() || sources.back() != image.cell)
                                 sources.push_back(image.cell);
                             }
                             if (!atlas.is_own(id)) return;
                             Cell& cell = rank_.cell(id);
                             cell.pass = {};
                             cell.pass.gas = cell.particles.gas;
                             cell.pass.view = &cell.view;
                             cell.pass.neighbours = std::move(neighbours);
                             cell.pass.max_support = atlas[id].support;
                           });
  halo_ = Halo(atlas, std::move(readers));
  reached_ = halo_.reversed(atlas);

  for (const Halo::Route& route : reached_.imports()) rank_.hold(route.cell);
  for (const CellId id : halo_.own_readers()) {
    for (sph::Neighbour& image : rank_.cell(id).pass.neighbours) image.view = &rank_.hold(image.cell).view;
  }
}

std::vector<tasks::TaskId> HydroStages::add_density(std::span<const CellId> active) {
  plan(active);
  flow_.add({.kind = "drift", .cost = 30, .writes = {Field::drifted, Field::densities, Field::switches}},
            reached_.own_readers(), [this](CellId id, tasks::WorkerId) {
              Cell& cell = rank_.cell(id);
              sph::drift(cell.particles.gas, *rank_.physics.hydro, rank_.now.before, rank_.atlas[id].support,
                         cell.view);
            });
  return flow_.add(
      {.kind = "density", .cost = 300, .reads = {{Field::drifted, &halo_}}, .writes = {Field::densities}},
      halo_.own_readers(), [this](CellId id, tasks::WorkerId worker) {
        sph::compute_density(*rank_.physics.hydro, rank_.now.before, rank_.cell(id).pass, scratch_[worker]);
      });
}

// These are urgent because a cell's neighbour lists take memory until its forces are done.
void HydroStages::add_forces() {
  Dataflow::Stage force{.kind = "force",
                        .cost = 250,
                        .urgent = true,
                        .reads = {{Field::densities, &halo_}, {Field::switches, &halo_}, {Field::gravity}},
                        .writes = {Field::forces, Field::wakes}};
  if (rank_.physics.hydro->scheme == Scheme::sphenix) {
    flow_.add({.kind = "gradient",
               .cost = 130,
               .urgent = true,
               .reads = {{Field::densities, &halo_}},
               .writes = {Field::switches}},
              halo_.own_readers(), [this](CellId id, tasks::WorkerId worker) {
                sph::compute_gradients(*rank_.physics.hydro, rank_.now.before, rank_.cell(id).pass,
                                       scratch_[worker]);
              });
  }
  flow_.add(force, halo_.own_readers(), [this](CellId id, tasks::WorkerId worker) {
    Cell& cell = rank_.cell(id);
    const sph::Comoving comoving(*rank_.physics.hydro, rank_.now.before);
    const auto choose_bin = [&](const sph::Update& update) {
      return choose_gas_bin(rank_, comoving, cell, update);
    };
    sph::compute_forces(*rank_.physics.hydro, rank_.now.before, choose_bin, cell.pass, scratch_[worker]);
  });
}

}  // namespace starling::engine
