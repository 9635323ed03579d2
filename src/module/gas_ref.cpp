#include "module/gas_ref.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/random.hpp"
#include "module/step_plan.hpp"
#include "physics/hydro/evolve.hpp"
#include "physics/hydro/thermodynamics.hpp"
#include "space/periodic.hpp"

namespace starling::engine {
namespace {

bool lists(const std::vector<FieldId>& fields, FieldId field) {
  return std::ranges::count(fields, field) > 0;
}

}  // namespace

void wake(const StepContext& now, Table<GasParticle>& gas, std::size_t i, Bin bin) {
  const StepPlan& plan = *now.physics.plan;
  const time::Interval skipped = now.after.elapsed[gas[i].bin] - now.after.elapsed[bin];
  if (plan.owed_time) plan.schema[*plan.owed_time].in(gas, i) += static_cast<float>(skipped.time);
  sph::wake(*now.physics.hydro, gas[i], bin, now.after);
}

void Access::check_fields(const Schema& schema) const {
  for (const std::vector<FieldId>& fields : {reads, writes}) {
    for (const FieldId field : fields) {
      if (!schema[field].species[GasParticle::species] || schema[field].derive != nullptr)
        throw RunError("`{}` declares the field {}, which the gas does not store.", name, schema[field].name);
    }
  }
}

void Access::check_read(FieldId field, const Schema& schema) const {
  if (!lists(reads, field) && !lists(writes, field))
    throw RunError("`{}` reads the field {}, which it has not declared.", name, schema[field].name);
}

void Access::check_write(FieldId field, const Schema& schema) const {
  if (!lists(writes, field))
    throw RunError("`{}` writes the field {}, which it has not declared.", name, schema[field].name);
}

time::GasPrediction GasRef::predicted() const {
  return sph::predict(*cell_.now.physics.hydro, gas_, cell_.clock);
}

double GasRef::energy_unit() const {
  const PhysicsSettings& physics = cell_.now.physics;
  return physics.units.specific_energy() * std::pow(cell_.clock.scale_factor, 3 - 3.0 * physics.hydro->gamma);
}

double GasRef::mass() const { return cell_.now.physics.units.mass * gas_.mass; }

Vec3d GasRef::position() const {
  const PhysicsSettings& physics = cell_.now.physics;
  return physics.units.length *
         space::wrap(physics.simulation_box, time::predict_position(gas_, cell_.clock));
}

double GasRef::smoothing_length() const { return cell_.now.physics.units.length * predicted().h; }

double GasRef::density() const {
  const PhysicsSettings& physics = cell_.now.physics;
  const int dimension = physics.simulation_box.dimension;
  return physics.units.density(dimension) * predicted().density /
         std::pow(cell_.clock.scale_factor, dimension);
}

double GasRef::energy() const {
  const time::GasPrediction state = predicted();
  return energy_unit() * sph::thermal_energy(*cell_.now.physics.hydro, state.energy, state.density);
}

double GasRef::dt() const {
  const time::Clock& ended = cell_.now.before;
  const StepPlan& plan = *cell_.now.physics.plan;
  const double owed = plan.owed_time ? plan.schema[*plan.owed_time].in(cell_.gas, index_) : 0;
  return cell_.now.physics.units.time *
         (owed + ended.opening[gas_.last_bin].time + ended.closing[gas_.last_bin].time);
}

double GasRef::random(std::uint64_t draw) const {
  std::uint64_t purpose = 0;
  for (const char letter : access_.name) purpose = mix_bits(purpose ^ static_cast<unsigned char>(letter));
  return uniform_random(gas_.id, cell_.now.step, purpose, draw);
}

double GasRef::get(FieldId field) const {
  const Schema& schema = cell_.now.physics.plan->schema;
  access_.check_read(field, schema);
  return cell_.units[static_cast<std::size_t>(field)] * schema[field].in(cell_.gas, index_);
}

void GasRef::set(FieldId field, double value) {
  const Schema& schema = cell_.now.physics.plan->schema;
  access_.check_write(field, schema);
  schema[field].in(cell_.gas, index_) =
      static_cast<float>(value / cell_.units[static_cast<std::size_t>(field)]);
}

void GasRef::set_energy(double energy) {
  const StepContext& now = cell_.now;
  const HydroSettings& hydro = *now.physics.hydro;
  if (hydro.eos->holds_energy) return;
  const auto u = static_cast<float>(std::max(energy / energy_unit(), hydro.min_energy));
  if (!(energy >= 0) || !std::isfinite(u))
    throw RunError("`{}` gives particle {} a thermal energy of {:g}.", access_.name, gas_.id, energy);

  const time::GasPrediction state = predicted();
  const float evolved = sph::evolved_energy(hydro, u, state.density);
  if (evolved > state.energy && now.tick < time::last_tick) {
    const eos::Sample sample = sph::sample_of(hydro, gas_, cell_.gas.rows()[index_], state.density, u);
    eos::State heated{};
    hydro.eos->evaluate({&sample, 1}, {&heated, 1}, eos::Detail::for_forces);
    const float signal_speed = 2 * heated.sound_speed;
    const float dt =
        sph::courant_step(hydro, {hydro, cell_.clock}, hydro.kernel.support_ratio * state.h, signal_speed);
    const Bin bin = now.timeline.next_bin(now.timeline.measure(dt, cell_.clock), gas_.bin, gas_.bin);
    if (bin < gas_.bin) wake(now, cell_.gas, index_, bin);
  }

  // The particle stores the start of its step, from which the prediction must give the new value.
  const auto elapsed = static_cast<float>(cell_.clock.elapsed[gas_.bin].drift);
  if (gas_.energy_rate * elapsed > evolved) gas_.energy_rate = 0;
  gas_.energy = evolved - gas_.energy_rate * elapsed;
}

void GasRef::convert(Type type) {
  if (type == Type::gas) return;
  cell_.fates.resize(cell_.gas.size());
  cell_.fates[index_] = type;
}

double GasNeighbour::get(FieldId field) const {
  if (!lists(access.reads, field)) {
    throw RunError("`{}` reads the field {} of a neighbour, which it has not declared.", access.name,
                   reader.now.physics.plan->schema[field].name);
  }
  return reader.units[static_cast<std::size_t>(field)] *
         values[std::ranges::find(fields, field) - fields.begin()];
}

}  // namespace starling::engine
