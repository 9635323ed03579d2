// What a Stepper does ahead of step 0.
#include <utility>

#include "physics/hydro/evolve.hpp"
#include "step/stepper.hpp"

namespace starling::engine {

void Stepper::prepare() {
  if (hydro_) settle_smoothing_lengths();
  if (gravity_ && !now_.physics.gravity->geometric) estimate_accelerations();
  for (const CellId id : domain_.tree.own_cells()) domain_.cell(id).work = {};  // No step will be like this.
}

void Stepper::settle_smoothing_lengths() {
  const HydroSettings& hydro = *now_.physics.hydro;
  const auto fallback = static_cast<float>(1e-3 * now_.physics.simulation_box.size.x);
  flow_.begin();
  revise({.kind = "start", .cost = 100}, domain_.tree.own_cells(), [&](CellId id) {
    Cell& cell = domain_.cell(id);
    sph::prepare(hydro, cell.particles.gas(), fallback);
    cell.headroom = 2;
    return !cell.particles.gas().empty();
  });

  hydro_->begin_settling();
  for (const Scope scope{&Summary::unsettled, true, {}}; domain_.tree.whole().unsettled;) {
    plan(scope);
    predict(scope);
    flow_.begin();
    hydro_->add_settling();
    revise({.kind = "start", .cost = 10, .reads = {{DataId::densities}}}, hydro_->active(),
           [&](CellId id) { return std::exchange(data_.hydro[id].work.overflowed, false); });
  }
  hydro_->end_settling();

  flow_.begin();
  revise({.kind = "start", .cost = 30}, domain_.tree.own_cells(), [&](CellId id) {
    Cell& cell = domain_.cell(id);
    sph::convert_energies(hydro, now_.physics.initial_form.entropy, cell.particles.gas());
    if (now_.physics.initial_form.limited_viscosity) sph::divide_out_balsara(hydro, cell.particles.gas());
    cell.headroom = Cell::usual_headroom;
    return false;
  });
}

void Stepper::estimate_accelerations() {
  const Scope scope{[](const Summary&) { return true; }, false,
                    gravity::Accuracy(*now_.physics.gravity, false)};
  gravity_->begin_step();
  const std::vector<CellId> all = plan(scope);
  add_gravity(scope, all);
  revise({.kind = "start", .cost = 30, .urgent = true, .reads = {{DataId::gravity}}},
         domain_.tree.own_cells(), [&](CellId id) {
           Particles& particles = domain_.cell(id).particles;
           for (std::size_t i = 0;
                const AccelerationAndPotential& field : std::exchange(data_.kicks[id].field, {}))
             particles[i++].gravity = field.acceleration;
           data_.kicks[id].mesh = std::vector<AccelerationAndPotential>();
           return false;
         });
}

void Stepper::revise(const Stage& stage, std::span<const CellId> cells,
                     const std::function<bool(CellId)>& change) {
  const Outcome outcome = run_last_stage(stage, cells, [&](CellId id) {
    const bool unsettled = change(id);
    Report report{.summary = summarise(now_, domain_.cell(id), now_.before), .cell = id};
    report.summary.unsettled = unsettled;
    return report;
  });
  publish(outcome.changed);
}

}  // namespace starling::engine
