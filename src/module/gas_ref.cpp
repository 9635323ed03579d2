#include "module/gas_ref.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "module/step_plan.hpp"
#include "physics/hydro/evolve.hpp"
#include "physics/hydro/thermodynamics.hpp"

namespace starling::engine {

void wake(const StepContext& now, Table<GasParticle>& gas, std::size_t i, Bin bin) {
  const StepPlan& plan = *now.physics.plan;
  const time::Interval skipped = now.after.elapsed[gas[i].bin] - now.after.elapsed[bin];
  if (plan.owed_time) plan.schema[*plan.owed_time].in(gas, i) += static_cast<float>(skipped.time);
  sph::wake(*now.physics.hydro, gas[i], bin, now.after);
}

time::GasPrediction GasRef::predicted() const {
  return sph::predict(*moment_.now.physics.hydro, record_, moment_.clock);
}

double GasRef::smoothing_length() const { return moment_.now.physics.units.length * predicted().h; }

double GasRef::density() const { return moment_.density_unit * predicted().density; }

double GasRef::energy() const {
  const time::GasPrediction state = predicted();
  return moment_.energy_unit * sph::thermal_energy(*moment_.now.physics.hydro, state.energy, state.density);
}

double GasRef::entropy_floor() const {
  return moment_.energy_unit * sph::entropy_floor(*moment_.now.physics.hydro, predicted().density);
}

double GasRef::dt() const {
  const StepPlan& plan = *moment_.now.physics.plan;
  const double owed = plan.owed_time ? plan.schema[*plan.owed_time].in(cell_.gas, index_) : 0;
  return moment_.now.physics.units.time * owed + last_step();
}

void GasRef::set_energy(double energy) {
  const StepContext& now = moment_.now;
  const HydroSettings& hydro = *now.physics.hydro;
  if (hydro.eos->holds_energy) return;
  const auto u = static_cast<float>(std::max(energy / moment_.energy_unit, hydro.min_energy));
  if (!(energy >= 0) || !std::isfinite(u))
    throw RunError("`{}` gives particle {} a thermal energy of {:g}.", access_.name, record_.id, energy);

  const time::GasPrediction state = predicted();
  const float evolved = sph::evolved_energy(hydro, u, state.density);
  if (evolved > state.energy && now.tick < time::last_tick) {
    const eos::Sample sample = sph::sample_of(hydro, record_, row_.data(), state.density, u);
    eos::State heated{};
    hydro.eos->evaluate({&sample, 1}, {&heated, 1}, eos::Detail::for_forces);
    const float signal_speed = 2 * heated.sound_speed;
    const float dt =
        sph::courant_step(hydro, {hydro, moment_.clock}, hydro.kernel.support_ratio * state.h, signal_speed);
    const Bin bin = now.timeline.next_bin(now.timeline.measure(dt, moment_.clock), record_.bin, record_.bin);
    if (bin < record_.bin) wake(now, cell_.gas, index_, bin);
  }

  // The particle stores the start of its step, from which the prediction must give the new value.
  const auto elapsed = static_cast<float>(moment_.clock.elapsed[record_.bin].drift);
  if (record_.energy_rate * elapsed > evolved) record_.energy_rate = 0;
  record_.energy = evolved - record_.energy_rate * elapsed;
}

void GasRef::blast(double more_energy) {
  const StepContext& now = moment_.now;
  const double heated = energy() + more_energy;
  if (record_.bin > now.before.active) wake(now, cell_.gas, index_, now.before.active);
  set_energy(heated);
  if (!now.physics.hydro->scheme->has_switches) return;
  record_.viscosity = now.physics.hydro->viscosity_max;
  record_.auxiliary = 0;
}

// At the start of a run no step has ended, so the interval is the first one.
GasRef::CoolingStep GasRef::cooling_step() const {
  const StepContext& now = moment_.now;
  const HydroSettings& hydro = *now.physics.hydro;
  const Bin bin = now.tick > 0 ? record_.last_bin : record_.bin;
  const time::Interval &opening = now.before.opening[bin], &closing = now.before.closing[bin];
  const double unit = moment_.energy_unit / sph::evolved_energy(hydro, 1, record_.density);
  const double rate = record_.energy_rate, end = record_.energy;
  const double middle = now.tick > 0 ? std::clamp(end - rate * closing.drift, 0.0, 2 * end) : end;
  const double floor = moment_.energy_unit * sph::least_energy(hydro, record_.density);
  const double uncooled = std::max(middle + rate * (opening.drift + closing.drift), 1e-3 * middle);
  return {.start = std::max(unit * middle, floor),
          .uncooled = std::max(unit * uncooled, moment_.energy_unit * hydro.min_energy),
          .floor = floor,
          .dt = now.physics.units.time * (opening.time + closing.time)};
}

GasRef::Radiation GasRef::cool_to(const CoolingStep& step, double end, bool at_once) {
  const StepContext& now = moment_.now;
  const Bin bin = now.tick > 0 ? record_.last_bin : record_.bin;
  const double closing = now.before.closing[bin].drift, span = now.before.opening[bin].drift + closing;
  const double unit = moment_.energy_unit / sph::evolved_energy(*now.physics.hydro, 1, record_.density);
  const double uncooled = unit * record_.energy, uncooled_rate = unit * record_.energy_rate;

  const bool is_set = at_once && now.tick > 0;
  const double rate = is_set ? 0 : (end - step.start) / span;
  const double cooled = is_set ? end : step.start + (now.tick > 0 ? rate * closing : 0);
  record_.energy = static_cast<float>(cooled / unit);
  record_.energy_rate = static_cast<float>(rate / unit);

  const time::Interval& next = now.after.opening[record_.bin];
  const double change = std::max({rate * next.drift, -cooled / 2, step.floor - cooled});
  return {uncooled - cooled, (uncooled_rate * next.drift - change) / (now.physics.units.time * next.time)};
}

void GasRef::convert(Type type) {
  if (type != Type::gas) cell_.fates[index_] = {type};
}

StellarRef GasRef::become(Type type) {
  convert(type);
  Table<Stellar>& stellar = cell_.fates[index_].stellar;
  moment_.schema.grow(stellar, 1, moment_.now.physics.units);
  static_cast<Body&>(stellar[0]) = record_;
  if (type == Type::star) cell_.counts.formed_mass += record_.mass;
  return {moment_, stellar[0], stellar.row(0), access_};
}

void GasRef::count_star_formation(double rate) {
  const WorkingUnits& units = moment_.now.physics.units;
  cell_.counts.formation_rate += rate * units.time / units.mass;
  cell_.counts.expected_mass += rate * dt() / units.mass;
}

double GasNeighbour::get(FieldId field) const {
  if (std::ranges::count(access.reads, field) == 0) {
    throw RunError("`{}` reads the field {} of a neighbour, which it has not declared.", access.name,
                   moment.schema[field].name);
  }
  return moment.units[static_cast<std::size_t>(field)] *
         values[std::ranges::find(fields, field) - fields.begin()];
}

}  // namespace starling::engine
