#pragma once

#include <optional>

#include "hydro/scene.hpp"
#include "physics/hydro/work.hpp"
#include "space/periodic.hpp"

namespace starling::test {

/// Runs the product's loops over a scene, cut into three cells along x. All calls into the product are here.
class Loops {
 public:
  explicit Loops(const Scene& scene) : outcomes(scene.gas.size()) {
    const time::Tick now = time::ticks_in(Scene::active_bin);
    const time::Clock clock =
        time::Timeline({.begin = 0, .end = 1, .dt_min = 0, .dt_max = 1}).clock(now - 4, now);
    fill_cells(scene);
    for (Cell& cell : cells_) sph::drift(cell.gas, scene.hydro, clock, scene.max_support, cell.predicted);
    for (Cell& cell : cells_) plan(scene, cell);

    sph::Scratch scratch;
    for (Cell& cell : cells_) sph::compute_density(scene.hydro, clock, cell.work, scratch);
    for (Cell& cell : cells_) {
      const auto choose = [&](const sph::Update& update, const sph::Force& /*force*/) {
        return Scene::wished_bin(cell.gas[update.index]);
      };
      sph::compute_forces(scene.hydro, clock, choose, cell.work, scratch);
    }
    for (const Cell& cell : cells_) collect(cell);
    for (const Cell& cell : cells_) {
      for (const sph::WakeUp& wake : cell.work.wakes) {
        int& bin = outcomes[cells_[wake.cell].gas[wake.index].id].woken_bin;
        bin = std::min(bin, static_cast<int>(wake.bin));
      }
    }
  }

  std::vector<Outcome> outcomes;  ///< By ID.
  bool overflowed = false;
  std::optional<std::uint64_t> crowded;
  float growth = 1;  ///< The most by which a kernel outgrew its list.

 private:
  struct Cell {
    std::vector<GasParticle> gas;
    sph::PredictedGas predicted;
    sph::HydroWork work;
  };

  void fill_cells(const Scene& scene) {
    std::array<std::vector<space::NamedPoint>, 3> slabs;
    for (const Body& body : scene.gas) {
      const double slab = std::clamp(3 * body.position.x / scene.simulation_box.size.x, 0.0, 2.0);
      slabs[static_cast<std::size_t>(slab)].push_back({body.position, body.id});
    }
    for (const auto& slab : slabs) {
      if (slab.empty()) continue;
      Cell& cell = cells_.emplace_back();
      for (const std::uint32_t i : space::kd_order(slab)) cell.gas.push_back(scene.gas[slab[i].id]);
    }
  }

  void plan(const Scene& scene, Cell& cell) {
    cell.work.gas = cell.gas;
    cell.work.predicted = &cell.predicted;
    cell.work.max_support = scene.max_support;
    cell.work.spares_memory = scene.spares_memory;
    cell.work.waits_long = scene.waits_long;
    const space::Box reached = cell.predicted.points.whole.box.widened(scene.max_support);
    for (std::uint32_t id = 0; id < cells_.size(); ++id) {
      const sph::PredictedGas& other = cells_[id].predicted;
      space::for_each_image(scene.simulation_box, other.points.whole.box, reached,
                            [&](const Vec3d& shift) { cell.work.neighbours.push_back({id, &other, shift}); });
    }
  }

  void collect(const Cell& cell) {
    overflowed = overflowed || cell.work.overflowed;
    if (cell.work.crowded) crowded = cell.work.crowded;
    growth = std::max(growth, cell.predicted.growth);
    for (std::size_t i = 0; i < cell.gas.size(); ++i) {
      Outcome& out = outcomes[cell.gas[i].id];
      out.support = cell.predicted.support[i];
      out.density = cell.predicted.thermal[i].density;
      out.energy = cell.predicted.thermal[i].energy;
      out.balsara = cell.predicted.switches[i].balsara;
      out.viscosity = cell.predicted.switches[i].viscosity;
      out.conduction = cell.predicted.switches[i].auxiliary;
      out.bin = out.woken_bin = cell.gas[i].bin;
    }
    for (std::size_t k = 0; const sph::Update& update : cell.work.updates) {
      const sph::Force& force = cell.work.forces[k++];
      Outcome& out = outcomes[cell.gas[update.index].id];
      out.divergence = update.divergence;
      out.laplacian = update.laplacian;
      out.signal_speed = update.signal_speed;
      out.heating = force.heating;
      out.h_rate = force.h_rate;
      out.acceleration = force.acceleration.as<double>();
      out.bin = out.woken_bin = force.bin;
    }
  }

  std::vector<Cell> cells_;
};

}  // namespace starling::test
