#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "module/step_context.hpp"
#include "particles/schema.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {

/// The fields that a piece of a module uses. Using any other ends the run.
struct Access {
  std::string name;  ///< Of the piece. It also selects its random numbers.
  std::vector<FieldId> reads{};
  std::vector<FieldId> writes{};  ///< It may read these too.

  void check_fields(const Schema& schema) const;
  void check_read(FieldId field, const Schema& schema) const;
  void check_write(FieldId field, const Schema& schema) const;
};

/// Cuts a particle's step short, down to a lower bin.
void wake(const StepContext& now, Table<GasParticle>& gas, std::size_t i, Bin bin);

/// What all of a cell's GasRefs share.
struct GasCell {
  const StepContext& now;
  const time::Clock& clock;       ///< The present, as the particles know it.
  std::span<const double> units;  ///< Of the fields.
  Table<GasParticle>& gas;
  std::vector<std::optional<Type>> fates{};  ///< By particle, once any is to be converted or removed.

  [[nodiscard]] bool is_leaving(std::size_t i) const { return !fates.empty() && fates[i]; }
};

/// A gas particle at the present moment, as a module sees it. All values are in the user's internal units.
/// Positions and smoothing lengths are comoving, and the rest is physical.
class GasRef {
 public:
  GasRef(GasCell& cell, std::size_t index, const Access& access)
      : cell_(cell), gas_(cell.gas[index]), index_(index), access_(access) {}

  [[nodiscard]] std::uint64_t id() const { return gas_.id; }
  [[nodiscard]] double mass() const;
  [[nodiscard]] Vec3d position() const;
  [[nodiscard]] double smoothing_length() const;
  [[nodiscard]] double density() const;
  [[nodiscard]] double energy() const;  ///< Thermal, per mass.
  [[nodiscard]] double get(FieldId field) const;

  /// Of an active particle: the time since it was last active.
  [[nodiscard]] double dt() const;

  /// Uniform in [0, 1). It depends on the particle, the step, the piece of the module and the `draw` alone.
  [[nodiscard]] double random(std::uint64_t draw = 0) const;

  /// Whether a module has converted or removed it in this step. Heat that it is given then is lost.
  [[nodiscard]] bool is_leaving() const { return cell_.is_leaving(index_); }

  void set(FieldId field, double value);

  /// Heating also shortens the particle's step to suit its new sound speed, and wakes it if need be.
  void set_energy(double energy);

  /// At the end of this step it becomes collisionless. It keeps its ID, and the fields that both species
  /// have.
  void convert(Type type);
  void remove() { convert(Type::removed); }

 private:
  [[nodiscard]] time::GasPrediction predicted() const;
  [[nodiscard]] double energy_unit() const;

  GasCell& cell_;
  GasParticle& gas_;
  std::size_t index_;
  const Access& access_;
};

/// A gas particle within another's kernel, as it was before any module acted in this step.
struct GasNeighbour {
  std::uint64_t id;
  double mass;
  Vec3d offset;  ///< From the other particle, and comoving.

  [[nodiscard]] double get(FieldId field) const;

  // For get().
  const GasCell& reader;
  const Access& access;
  std::span<const FieldId> fields;
  std::span<const float> values;
};

}  // namespace starling::engine
