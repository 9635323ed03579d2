#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <tuple>
#include <vector>

#include "base/physics.hpp"
#include "base/working_units.hpp"
#include "particles/particles.hpp"

// What a run hands to the writers, in internal units. Velocities are peculiar, and all else is comoving.
// Values are doubles because those units may be far from the problem's scale.
namespace starling::io {

struct BodyOutput {
  Vec3d position;  ///< Not yet wrapped into a periodic box.
  std::uint64_t id = 0;
  Vec3d velocity;
  double mass = 0;
  double potential = 0;           ///< Of the other particles.
  double external_potential = 0;  ///< Of the given field.
  double softening = 0;           ///< Plummer-equivalent.
  double h = 0;                   ///< The smoothing length: of gas, and of stars in a snapshot.
  std::int64_t group = 0;         ///< If the view has groups.
  std::uint8_t type = 0;          ///< As in SWIFT's files: 0 gas, 1 dark matter, 2 background, 4 stars.

  // As the run stores it, for the fields of its schema.
  const GasParticle* gas = nullptr;
  const float* columns = nullptr;
  double elapsed = 0;  ///< Since the start of its step.
};

struct GasOutput : BodyOutput {
  double density = 0, internal_energy = 0, pressure = 0, entropy = 0;
  double temperature = 0, sound_speed = 0;  ///< Of a planetary material.
  bool is_outside_table = false;
};

/// The members of particles to work out, beside their IDs, masses, types and stored fields.
struct Parts {
  bool positions = true, velocities = true;
  bool potentials = true;  ///< With the softenings. They need the positions.
  bool state = true;       ///< Of the gas: its smoothing length, density, energy, pressure and the like.
  bool entropies = true;   ///< They need the state.

  static constexpr Parts none() { return {false, false, false, false, false}; }

  Parts& operator|=(const Parts& more) {
    return *this = {positions || more.positions, velocities || more.velocities, potentials || more.potentials,
                    state || more.state, entropies || more.entropies};
  }
};

struct CellOutput {
  std::vector<GasOutput> gas;
  std::vector<BodyOutput> collisionless;  ///< All types but gas.
  Parts wanted{};                         ///< The other members may be left as they were.
  std::optional<std::size_t> type{};      ///< If given, particles of other types may be left out.

  template <class Particle>
  std::vector<Particle>& all() {
    return std::get<std::vector<Particle>&>(std::tie(gas, collisionless));
  }
};

/// This rank's particles at one time, made on demand in cells of some hundreds.
struct SnapshotView {
  double time = 0;
  std::vector<std::uint32_t> cells;  ///< Global numbers, which do not depend on the number of ranks.
  std::function<void(std::uint32_t cell, CellOutput& out)> fill;  ///< Replaces the contents of `out`.
  double scale_factor = 1;
  bool has_groups = false;
  WorkingUnits stored_units{};
  std::function<std::size_t(std::uint32_t cell, std::size_t type)> count{};  ///< Only a run's views have it.
};

/// One row of timesteps.txt.
struct StepRecord {
  std::int64_t step = 0;
  double time = 0, dt = 0;
  int lowest_bin = 0, highest_bin = 0;
  std::uint64_t gas_updates = 0, gravity_updates = 0;
  double wall_seconds = 0, idle_seconds = 0;
  bool rebuilt = false, repartitioned = false, wrote_statistics = false, wrote_snapshot = false;
  bool solved_mesh = false, found_groups = false, wrote_spectra = false, wrote_checkpoint = false;
  double scale_factor = 1;
  GalaxyCounts<double> galaxies{};
  double star_formation_rate = 0;

  [[nodiscard]] std::uint64_t active() const { return std::max(gas_updates, gravity_updates); }
};

}  // namespace starling::io
