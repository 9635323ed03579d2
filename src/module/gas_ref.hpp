#pragma once

#include <map>
#include <optional>
#include <vector>

#include "module/particle_ref.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {

/// Cuts a particle's step short, down to a lower bin.
void wake(const StepContext& now, Table<GasParticle>& gas, std::size_t i, Bin bin);

/// What a gas particle becomes at the end of a step.
struct Fate {
  Type type;
  Table<Stellar> stellar{};  ///< With one particle, if it is to be of that species.
};

/// What all of a cell's GasRefs share.
struct GasCell {
  const Moment& moment;
  Table<GasParticle>& gas;
  std::map<std::uint32_t, Fate> fates{};  ///< By particle.
  GalaxyCounts<double> counts{};
};

class GasRef : public ParticleRef<GasParticle> {
 public:
  GasRef(GasCell& cell, std::size_t index, const Access& access)
      : ParticleRef(cell.moment, cell.gas[index], cell.gas.row(index), access), cell_(cell), index_(index) {}

  [[nodiscard]] double smoothing_length() const;
  [[nodiscard]] double density() const;
  [[nodiscard]] double energy() const;  ///< Thermal, per mass.

  /// The least energy that the entropy floor allows it, or 0.
  [[nodiscard]] double entropy_floor() const;

  /// Of an active particle: the time since it was last active.
  [[nodiscard]] double dt() const;

  /// Whether a module has converted or removed it in this step. Heat that it is given then is lost.
  [[nodiscard]] bool is_leaving() const { return cell_.fates.contains(index_); }

  /// Heating also shortens the particle's step to suit its new sound speed, and wakes it if need be.
  void set_energy(double energy);

  /// Heats it as an explosion does: its step starts anew, with the most viscosity and no conduction.
  void blast(double more_energy);

  /// Of an active particle. Leapfrog has its energy at the middles of steps, so cooling runs from the middle
  /// of the step that has ended, for the length of that step.
  struct CoolingStep {
    double start;
    double uncooled;  ///< At the end.
    double floor, dt;
  };
  [[nodiscard]] CoolingStep cooling_step() const;

  /// Hands the energy at the end of that interval to the kicks as a rate, or sets it `at_once`.
  struct Radiation {
    double energy;  ///< Per mass, in the half-step that has ended.
    double rate;    ///< Per mass, in the half-step that starts.
  };
  Radiation cool_to(const CoolingStep& step, double end, bool at_once);

  /// At the end of this step it becomes collisionless. It keeps its ID, and the fields that both species
  /// have.
  void convert(Type type);
  void remove() { convert(Type::removed); }

  /// Converts it to a star or a black hole that modules evolve, and returns that for its own fields to be
  /// set.
  StellarRef become(Type type);

  /// For the log of star formation.
  void count_star_formation(double rate);

 private:
  [[nodiscard]] time::GasPrediction predicted() const;

  GasCell& cell_;
  std::uint32_t index_;
};

/// A gas particle within another's kernel, as it was before any module acted in this step.
struct GasNeighbour {
  std::uint64_t id;
  double mass;
  Vec3d offset;  ///< From the other particle, and comoving.

  [[nodiscard]] double get(FieldId field) const;

  // For get().
  const Moment& moment;
  const Access& access;
  std::span<const FieldId> fields;
  std::span<const float> values;
};

}  // namespace starling::engine
