#pragma once

#include "comm/world.hpp"
#include "io/output.hpp"
#include "io/run_info.hpp"
#include "io/species.hpp"
#include "tasks/scheduler.hpp"

namespace starling::io {

/// Sums over particles, in internal units.
struct Totals {
  TypeCounts counts{};
  ByType<double> masses{};
  double kinetic = 0;                 ///< Of m (dx/dt)^2 / 2 for comoving x, as in SWIFT's statistics.
  double thermal = 0, potential = 0;  ///< Physical.
  double entropy = 0;                 ///< Of m P / rho^gamma.
  Vec3d moment;                       ///< Of m x, with x wrapped into a periodic box.
  Vec3d momentum;
  Vec3d angular_momentum;  ///< About the origin.

  /// The largest kinetic and thermal energy per mass, and the ID of the particle that has it.
  double most_energy = 0;
  std::uint64_t most_energetic = 0;

  /// 0 for a type without particles.
  [[nodiscard]] double mean_mass(std::size_t type) const {
    return counts.at(type) > 0 ? masses.at(type) / static_cast<double>(counts.at(type)) : 0;
  }

  // In a run that forms galaxies.
  ByType<double> metals{};
  double hydrogen = 0, helium = 0, radiated = 0;                   ///< Of the gas.
  double subgrid_mass = 0, accretion_rate = 0, accreted_mass = 0;  ///< Of the black holes.

  std::uint64_t outside_tables = 0;  ///< Particles beyond the range of their material's table.

  Totals& operator+=(const Totals& other);
};

/// Over all ranks. Each cell is summed by itself and the cells in the order of their numbers, so the bits
/// do not depend on which rank holds which. Collective.
Totals add_up(const SnapshotView& view, const RunInfo& run, const comm::World& world,
              tasks::Scheduler& scheduler, const Parts& wanted = {});

}  // namespace starling::io
