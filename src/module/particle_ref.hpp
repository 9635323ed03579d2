#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "module/moment.hpp"

namespace starling::engine {

/// The fields that a piece of a module uses. Using any other ends the run.
struct Access {
  std::string name;  ///< Of the piece. It also selects its random numbers.
  std::vector<FieldId> reads{};
  std::vector<FieldId> writes{};  ///< It may read these too.

  // Set by settle().
  enum class Right : std::uint8_t { none, read, write };
  std::vector<Right> rights{};
  std::uint64_t purpose = 0;

  void settle(const Schema& schema, std::uint64_t seed);

  void check(FieldId field, Right needed, const Schema& schema, std::size_t species) const {
    const auto number = static_cast<std::size_t>(field);
    if (number >= rights.size() || rights[number] < needed || !schema[field].species.at(species))
      refuse(field, needed, schema, species);
  }

 private:
  [[noreturn]] void refuse(FieldId field, Right needed, const Schema& schema, std::size_t species) const;
};

/// A particle at the present moment, as a module sees it. All values are in the user's internal units.
/// Positions and smoothing lengths are comoving, velocities are peculiar, and the rest is physical.
template <class Record>
class ParticleRef {
 public:
  ParticleRef(const Moment& moment, Record& record, std::span<float> row, const Access& access)
      : moment_(moment), record_(record), row_(row), access_(access) {}

  [[nodiscard]] const Moment& moment() const { return moment_; }
  [[nodiscard]] std::uint64_t id() const { return record_.id; }
  [[nodiscard]] double mass() const { return moment_.now.physics.units.mass * record_.mass; }
  [[nodiscard]] Vec3d position() const;
  [[nodiscard]] Vec3d velocity() const;
  [[nodiscard]] double potential() const;  ///< Comoving, of self-gravity, and as at the start of its step.

  /// Of an active particle: the length of the step that has just ended. It is 0 at the start of a run.
  [[nodiscard]] double last_step() const;

  [[nodiscard]] double get(FieldId field, std::size_t column = 0) const {
    return moment_.units[static_cast<std::size_t>(field)] * stored(field, Access::Right::read)[column];
  }
  void set(FieldId field, double value, std::size_t column = 0) {
    stored(field, Access::Right::write)[column] =
        static_cast<float>(value / moment_.units[static_cast<std::size_t>(field)]);
  }
  void add(FieldId field, double more, std::size_t column = 0) {
    float& value = stored(field, Access::Right::write)[column];
    value = rounded(value + more / moment_.units[static_cast<std::size_t>(field)]);
  }

  /// The stored values of a field without a unit.
  [[nodiscard]] const float* values(FieldId field) const { return stored(field, Access::Right::read); }
  [[nodiscard]] float* values_to_write(FieldId field) { return stored(field, Access::Right::write); }

  /// Uniform in [0, 1). It depends on the particle, the step, the piece of the module and the `draw` alone.
  [[nodiscard]] double random(std::uint64_t draw = 0) const;

  /// To single precision, up or down at random, so that changes too small for it are not lost on average.
  [[nodiscard]] float rounded(double value) const;

  void set_mass(double mass);
  void set_velocity(const Vec3d& velocity);
  void displace(const Vec3d& offset) { record_.position += offset * (1 / moment_.now.physics.units.length); }

  /// Of an active particle: its next step is no longer than this, or than dt_min.
  void limit_step(double dt);

 protected:
  [[nodiscard]] float* stored(FieldId field, Access::Right needed) const {
    access_.check(field, needed, moment_.schema, Record::species);
    const Schema::Entry& entry = moment_.schema[field];
    if constexpr (Record::species == GasParticle::species) {
      if (entry.member != nullptr) return &(record_.*entry.member);
    }
    return &row_[entry.place[Record::species]];
  }

  const Moment& moment_;
  Record& record_;
  std::span<float> row_;
  const Access& access_;

 private:
  mutable std::uint64_t rounding_bits_ = 0;
};

/// A star or a black hole.
class StellarRef : public ParticleRef<Stellar> {
 public:
  using ParticleRef::ParticleRef;

  /// It has no mass from now on, and the next rebuild drops it.
  void remove();
};

}  // namespace starling::engine
