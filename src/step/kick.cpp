#include "step/kick.hpp"

#include <cstring>
#include <utility>

#include "module/step_plan.hpp"
#include "physics/hydro/evolve.hpp"
#include "step/faults.hpp"
#include "step/step_choice.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {

Bin Integrator::choose_bin(CellId id, const sph::Comoving& comoving, const sph::Update& update,
                           sph::Force& force) {
  KickCell& cell = data_.kicks[id];
  const Body& gas = domain_.cell(id).particles.gas()[update.index];
  const Vec3f gravity = cell.field.empty() ? Vec3f{} : cell.field[update.index].acceleration;
  const GivenRates* given = cell.given.empty() ? nullptr : &cell.given[update.index];
  if (given != nullptr) {
    force.acceleration += given->acceleration;
    force.heating += given->heating;
  }
  return choose_gas_bin(now_, comoving, gas, data_.hydro[id].predicted, update, force, gravity, given,
                        cell.fault);
}

// Before the closing kick.
void Integrator::take_forces(CellId id, std::size_t i, Body& body, Vec3f& hydro_acceleration) const {
  const KickCell& found = data_.kicks[id];
  if (!found.field.empty()) {
    body.gravity = found.field[i].acceleration;
    body.potential = found.field[i].potential;
  }
  const auto& constraints = now_.physics.plan->constraints;
  for (const auto& constrain : constraints)
    constrain({body.id, body.velocity, body.gravity, hydro_acceleration});
  if (!now_.solves_mesh() || (!constraints.empty() && body.gravity == Vec3f{})) return;
  const Vec3f change = found.mesh[i].acceleration - domain_.cell(id).held_mesh[i].acceleration;
  time::kick_by_mesh_change(body, change, now_.ending_longest, now_.before);
}

std::uint32_t Integrator::kick_gas(CellId id) {
  const time::Clock& clock = now_.before;
  HydroCell& hydro = data_.hydro[id];
  Table<GasParticle>& particles = domain_.cell(id).particles.gas();
  const std::vector<sph::Update> updates = std::exchange(hydro.work.updates, {});
  const std::vector<sph::Force> forces = std::exchange(hydro.work.forces, {});
  const auto means = std::exchange(hydro.work.means, {});
  const bool has_other_forces = now_.physics.has_field() || !now_.physics.plan->constraints.empty();
  for (std::size_t k = 0; const sph::Update& update : updates) {
    const sph::Force& force = forces[k++];
    GasParticle& gas = particles[update.index];
    time::drift_to_step_end(gas, clock);
    sph::apply(*now_.physics.hydro, clock, hydro.predicted, update, force, gas);
    if (const auto& extras = hydro.predicted.extras; !extras.empty()) {
      std::memcpy(particles.row(update.index).data(), &extras[sph::extra_records * update.index],
                  sph::extra_records * sizeof(simd::Quad));
    }
    if (const auto& smoothing = now_.physics.hydro->smoothing)
      std::ranges::copy(means[k - 1], &particles.row(update.index)[smoothing->means]);
    if (has_other_forces) take_forces(id, update.index, gas, gas.acceleration);
    time::kick(gas, clock);
    gas.last_bin = std::exchange(gas.bin, force.bin);
  }
  return static_cast<std::uint32_t>(updates.size());
}

template <class Record>
std::uint32_t Integrator::kick_collisionless(CellId id, Table<Record>& bodies, std::size_t first) {
  const time::Clock& clock = now_.before;
  std::uint32_t updates = 0;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    Body& body = bodies[i];
    if (!clock.is_active(body)) continue;
    ++updates;
    if (body.type == Type::removed) {
      body.last_bin = std::exchange(body.bin, std::min(clock.active, now_.longest));
      continue;
    }
    time::drift_to_step_end(body, clock);
    KickCell& cell = data_.kicks[id];
    const GivenRates* given = cell.given.empty() ? nullptr : &cell.given[first + i];
    if (given != nullptr) cell.field[first + i].acceleration += given->acceleration;
    Vec3f no_pressure;
    take_forces(id, first + i, body, no_pressure);
    time::kick(body, clock);
    body.last_bin = std::exchange(body.bin, choose_collisionless_bin(now_, body, given, cell.fault));
  }
  return updates;
}

void Integrator::kick(CellId id) {
  KickCell& state = data_.kicks[id];
  if (state.kicked > 0 || domain_.tree[id].lowest > now_.before.active) return;
  state.kicked_gas = now_.physics.hydro ? kick_gas(id) : 0;
  Particles& particles = domain_.cell(id).particles;
  state.kicked = state.kicked_gas +
                 kick_collisionless(id, particles.collisionless(), particles.gas().size()) +
                 kick_collisionless(id, particles.stellar(), particles.size() - particles.stellar().size());
  state.field = std::vector<AccelerationAndPotential>();
  if (now_.solves_mesh()) domain_.cell(id).held_mesh = std::exchange(state.mesh, {});
  domain_.cell(id).headroom = Cell::usual_headroom;
}

bool Integrator::wake_up(CellId id, std::span<const sph::WakeUp> wake_ups) const {
  bool woke = false;
  for (const sph::WakeUp& request : wake_ups) {
    Table<GasParticle>& gas = domain_.cell(id).particles.gas();
    if (gas[request.index].bin <= request.bin) continue;
    wake(now_, gas, request.index, request.bin);
    woke = true;
  }
  return woke;
}

std::optional<Report> Integrator::report(CellId id, bool changed) {
  Cell& cell = domain_.cell(id);
  KickCell& state = data_.kicks[id];
  Report report{.summary = {},
                .cell = id,
                .gas_updates = std::exchange(state.kicked_gas, 0),
                .updates = std::exchange(state.kicked, 0)};
  if (!changed && report.updates == 0) return std::nullopt;
  state.given = std::vector<GivenRates>();

  if (now_.physics.hydro)
    look_for_unfit_gas(now_, cell.particles.gas(), data_.hydro[id].work.crowded, state.fault);
  report.summary = summarise(now_, cell, now_.after);
  cell.measured = now_.stamp();
  look_for_runaway(now_, report.summary, cell.particles, state.fault);
  return report;
}

// No particle is given a bin above the active ones, so those that were kicked still look active.
std::optional<Report> Integrator::undo_step(CellId id) {
  kick(id);
  Cell& cell = domain_.cell(id);
  KickCell& state = data_.kicks[id];
  state.kicked_gas = 0;
  if (std::exchange(state.kicked, 0) == 0) return std::nullopt;

  const time::Clock& clock = now_.before;
  // Such a particle may hold a NaN, which no rewinding takes back.
  if (state.fault && !state.fault->curable)
    return Report{.summary = summarise(now_, cell, now_.after), .cell = id};
  for (GasParticle& gas : cell.particles.gas()) {
    if (clock.is_active(gas)) sph::rewind(*now_.physics.hydro, clock, gas);
  }
  for_each_without_pressure(cell.particles, [&](auto& table) {
    for (Body& body : table) {
      if (clock.is_active(body)) time::rewind(body, clock);
    }
  });
  state.fault.reset();
  // The kernels keep the size that they have reached, so each attempt goes further.
  if (std::exchange(data_.hydro[id].work.overflowed, false)) cell.headroom = 2 * Cell::usual_headroom;
  return Report{.summary = summarise(now_, cell, clock), .cell = id};
}

}  // namespace starling::engine
