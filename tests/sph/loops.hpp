#pragma once

#include <optional>

#include "space/periodic.hpp"
#include "sph/pass.hpp"
#include "sph/scene.hpp"

namespace starling::test {

/// Runs the product's loops over a scene, cut into three cells along x. All calls into the product are here.
class Loops {
 public:
  explicit Loops(const Scene& scene) : outcomes(scene.gas.size()) {
    const time::Tick now = time::ticks_in(Scene::active_bin);
    const time::Clock clock =
        time::Timeline({.begin = 0, .end = 1, .dt_min = 0, .dt_max = 1}).clock(now - 4, now);
    fill_cells(scene);
    for (Cell& cell : cells_) sph::drift(cell.gas, scene.hydro, clock, scene.max_support, cell.view);
    for (Cell& cell : cells_) plan(scene, cell);

    sph::Scratch scratch;
    for (Cell& cell : cells_) sph::compute_density(scene.hydro, clock, cell.pass, scratch);
    for (Cell& cell : cells_) {
      const auto choose = [&](const sph::Update& update, const sph::Force& /*force*/) {
        return Scene::wished_bin(cell.gas[update.index]);
      };
      sph::compute_forces(scene.hydro, clock, choose, cell.pass, scratch);
    }
    for (const Cell& cell : cells_) collect(cell);
    for (const Cell& cell : cells_) {
      for (const sph::Wake& wake : cell.pass.wakes) {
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
    sph::View view;
    sph::Pass pass;
  };

  void fill_cells(const Scene& scene) {
    std::array<std::vector<space::NamedPoint>, 3> slabs;
    for (const Body& body : scene.gas) {
      const double slab = std::clamp(3 * body.position.x / scene.domain.size.x, 0.0, 2.0);
      slabs[static_cast<std::size_t>(slab)].push_back({body.position, body.id});
    }
    for (const auto& slab : slabs) {
      if (slab.empty()) continue;
      Cell& cell = cells_.emplace_back();
      for (const std::uint32_t i : space::kd_order(slab)) cell.gas.push_back(scene.gas[slab[i].id]);
    }
  }

  void plan(const Scene& scene, Cell& cell) {
    cell.pass.gas = cell.gas;
    cell.pass.view = &cell.view;
    cell.pass.max_support = scene.max_support;
    cell.pass.spares_memory = scene.spares_memory;
    cell.pass.waits_long = scene.waits_long;
    const space::Box reached = cell.view.points.whole.box.widened(scene.max_support);
    for (std::uint32_t id = 0; id < cells_.size(); ++id) {
      const sph::View& other = cells_[id].view;
      space::for_each_image(scene.domain, other.points.whole.box, reached,
                            [&](const Vec3d& shift) { cell.pass.neighbours.push_back({id, &other, shift}); });
    }
  }

  void collect(const Cell& cell) {
    overflowed = overflowed || cell.pass.overflowed;
    if (cell.pass.crowded) crowded = cell.pass.crowded;
    growth = std::max(growth, cell.view.growth);
    for (std::size_t i = 0; i < cell.gas.size(); ++i) {
      Outcome& out = outcomes[cell.gas[i].id];
      out.support = cell.view.support[i];
      out.density = cell.view.thermal[i].density;
      out.energy = cell.view.thermal[i].energy;
      out.balsara = cell.view.switches[i].balsara;
      out.viscosity = cell.view.switches[i].viscosity;
      out.conduction = cell.view.switches[i].conduction;
      out.bin = out.woken_bin = cell.gas[i].bin;
    }
    for (std::size_t k = 0; const sph::Update& update : cell.pass.updates) {
      const sph::Force& force = cell.pass.forces[k++];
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
