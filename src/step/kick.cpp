#include "step/kick.hpp"

#include <utility>

#include "physics/hydro/evolve.hpp"
#include "step/faults.hpp"
#include "step/step_choice.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {
namespace {

/// Before the closing kick.
void take_field(const Rank& rank, const Cell& cell, std::size_t i, Body& body) {
  body.gravity = cell.field[i].acceleration;
  body.potential = cell.field[i].potential;
  if (!rank.solves_mesh()) return;
  const Vec3f change = cell.mesh_field[i].acceleration - cell.held_mesh[i].acceleration;
  time::kick_by_mesh_change(body, change, rank.now.ending_longest, rank.now.before);
}

std::uint32_t advance_gas(const Rank& rank, Cell& cell) {
  const time::Clock& clock = rank.now.before;
  const std::vector<sph::Update> updates = std::exchange(cell.hydro_work.updates, {});
  const std::vector<sph::Force> forces = std::exchange(cell.hydro_work.forces, {});
  for (std::size_t k = 0; const sph::Update& update : updates) {
    const sph::Force& force = forces[k++];
    GasParticle& gas = cell.particles.gas[update.index];
    time::drift_to_step_end(gas, clock);
    sph::apply(*rank.physics.hydro, clock, cell.predicted, update, force, gas);
    if (rank.physics.has_field()) take_field(rank, cell, update.index, gas);
    time::kick(gas, clock);
    gas.last_bin = std::exchange(gas.bin, force.bin);
  }
  return static_cast<std::uint32_t>(updates.size());
}

std::uint32_t advance_collisionless(const Rank& rank, Cell& cell) {
  const time::Clock& clock = rank.now.before;
  std::uint32_t updates = 0;
  for (std::size_t i = 0; i < cell.particles.collisionless.size(); ++i) {
    Body& body = cell.particles.collisionless[i];
    if (!clock.is_active(body)) continue;
    time::drift_to_step_end(body, clock);
    take_field(rank, cell, cell.particles.gas.size() + i, body);
    time::kick(body, clock);
    body.last_bin = std::exchange(body.bin, choose_collisionless_bin(rank, cell, body));
    ++updates;
  }
  return updates;
}

bool wake_up(const Rank& rank, CellId id, std::span<const CellId> callers) {
  bool woke = false;
  for (const CellId caller : callers) {
    for (const sph::Wake& call : rank.cell(caller).hydro_work.wakes) {
      if (call.cell != rank.tree.number(id)) continue;
      GasParticle& gas = rank.cell(id).particles.gas[call.index];
      if (gas.bin <= call.bin) continue;
      time::wake(gas, call.bin, rank.now.after, rank.physics.hydro->kernel,
                 sph::energy_floor(*rank.physics.hydro, gas));
      woke = true;
    }
  }
  return woke;
}

}  // namespace

void kick(const Rank& rank, CellId id) {
  Cell& cell = rank.cell(id);
  if (cell.kicked > 0 || rank.tree[id].lowest > rank.now.before.active) return;
  cell.kicked_gas = advance_gas(rank, cell);
  cell.kicked = cell.kicked_gas + advance_collisionless(rank, cell);
  cell.field = std::vector<AccelerationAndPotential>();
  if (rank.solves_mesh()) cell.held_mesh = std::exchange(cell.mesh_field, {});
  cell.headroom = Cell::usual_headroom;
}

std::optional<Report> advance(const Rank& rank, CellId id, std::span<const CellId> callers) {
  kick(rank, id);
  Cell& cell = rank.cell(id);
  Report report{.summary = {},
                .cell = id,
                .gas_updates = std::exchange(cell.kicked_gas, 0),
                .updates = std::exchange(cell.kicked, 0)};
  if (!wake_up(rank, id, callers) && report.updates == 0) return std::nullopt;

  look_for_unfit_gas(rank, cell);
  report.summary = summarise(rank, cell, rank.now.after);
  cell.measured = rank.now.stamp();
  look_for_runaway(rank, report.summary, cell);
  return report;
}

// No particle is given a bin above the active ones, so those that were kicked still look active.
std::optional<Report> undo_step(const Rank& rank, CellId id) {
  kick(rank, id);
  Cell& cell = rank.cell(id);
  cell.kicked_gas = 0;
  if (std::exchange(cell.kicked, 0) == 0) return std::nullopt;

  const time::Clock& clock = rank.now.before;
  // Such a particle may hold a NaN, which no rewinding takes back.
  if (cell.fault && !cell.fault->curable)
    return Report{.summary = summarise(rank, cell, rank.now.after), .cell = id};
  for (GasParticle& gas : cell.particles.gas) {
    if (clock.is_active(gas)) sph::rewind(clock, gas);
  }
  for (Body& body : cell.particles.collisionless) {
    if (clock.is_active(body)) time::rewind(body, clock);
  }
  cell.fault.reset();
  // The kernels keep the size that they have reached, so each attempt goes further.
  if (std::exchange(cell.hydro_work.overflowed, false)) cell.headroom = 2 * Cell::usual_headroom;
  return Report{.summary = summarise(rank, cell, rank.now.before), .cell = id};
}

}  // namespace starling::engine
