#include "module/particle_ref.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/random.hpp"
#include "module/step_plan.hpp"
#include "space/periodic.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {

void Access::settle(const Schema& schema, std::uint64_t seed) {
  rights.resize(schema.fields().size());
  for (const auto& [fields, right] : {std::pair{reads, Right::read}, {writes, Right::write}}) {
    for (const FieldId field : fields) {
      if (!schema[field].is_stored || schema[field].derive != nullptr)
        throw RunError("`{}` declares the field {}, which is not stored.", name, schema[field].name);
      rights[static_cast<std::size_t>(field)] = right;
    }
  }
  purpose = seed;
  for (const char letter : name) purpose = mix_bits(purpose ^ static_cast<unsigned char>(letter));
}

void Access::refuse(FieldId field, Right needed, const Schema& schema, std::size_t species) const {
  throw RunError("`{}` {} the field {}, which {}.", name, needed == Right::read ? "reads" : "writes",
                 schema[field].name,
                 schema[field].species.at(species) ? "it has not declared" : "that particle does not have");
}

template <class Record>
Vec3d ParticleRef<Record>::position() const {
  const PhysicsSettings& physics = moment_.now.physics;
  return physics.units.length *
         space::wrap(physics.simulation_box, time::predict_position(record_, moment_.clock));
}

template <class Record>
Vec3d ParticleRef<Record>::velocity() const {
  return moment_.velocity_unit * time::predict_velocity(record_, moment_.clock).template as<double>();
}

template <class Record>
double ParticleRef<Record>::potential() const {
  return moment_.potential_of(record_, time::predict_position(record_, moment_.clock));
}

template <class Record>
double ParticleRef<Record>::last_step() const {
  const time::Clock& ended = moment_.now.before;
  double step = ended.opening[record_.last_bin].time + ended.closing[record_.last_bin].time;
  if (const auto owed = moment_.now.physics.plan->stellar_owed_time;
      owed && Record::species == Stellar::species)
    step += row_[moment_.schema[*owed].place[Stellar::species]];
  return moment_.now.physics.units.time * step;
}

template <class Record>
double ParticleRef<Record>::random(std::uint64_t draw) const {
  return uniform_random(record_.id, moment_.now.step, access_.purpose, draw);
}

template <class Record>
float ParticleRef<Record>::rounded(double value) const {
  if (rounding_bits_ == 0)
    rounding_bits_ = mix_bits(mix_bits(record_.id ^ access_.purpose) ^ moment_.now.step);
  return round_at_random(value, rounding_bits_ = mix_bits(rounding_bits_));
}

template <class Record>
void ParticleRef<Record>::set_mass(double mass) {
  if (!(mass > 0) || !std::isfinite(mass))
    throw RunError("`{}` gives particle {} a mass of {:g}.", access_.name, record_.id, mass);
  record_.mass = rounded(mass / moment_.now.physics.units.mass);
}

// The particle stores the start of its step, from which it must still get to where it is.
template <class Record>
void ParticleRef<Record>::set_velocity(const Vec3d& velocity) {
  const Vec3f before = record_.velocity;
  record_.velocity = (before.as<double>() + (velocity - this->velocity()) * (1 / moment_.velocity_unit))
                         .template as<float>();
  record_.position -=
      (record_.velocity - before).template as<double>() * moment_.clock.elapsed[record_.bin].drift;
}

template <class Record>
void ParticleRef<Record>::limit_step(double dt) {
  const StepContext& now = moment_.now;
  const double step =
      std::max(now.timeline.measure(dt / now.physics.units.time, moment_.clock), now.physics.time.dt_min);
  record_.bin = now.timeline.next_bin(step, 0, record_.bin);
}

template class ParticleRef<GasParticle>;
template class ParticleRef<Stellar>;

void StellarRef::remove() {
  record_.position = time::predict_position(record_, moment_.clock);
  record_.type = Type::removed;
  record_.mass = 0;
  record_.velocity = record_.gravity = {};
}

}  // namespace starling::engine
