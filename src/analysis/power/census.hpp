#pragma once

#include <array>

#include "analysis/power/settings.hpp"
#include "comm/world.hpp"
#include "io/output.hpp"
#include "io/species.hpp"
#include "tasks/scheduler.hpp"

namespace starling::power {

/// Sums over the particles of all ranks, with the same bits on any number of those.
class Census {
 public:
  /// Collective.
  static Census take(const io::SnapshotView& view, const comm::World& world, tasks::Scheduler& scheduler);

  Census& operator+=(const Census& other);

  [[nodiscard]] double mass(const Component& component) const;

  /// The sum of the squared masses of the particles that are in both fields.
  [[nodiscard]] double shared_squares(const Request& request) const;

 private:
  using ByType = std::array<double, io::type_names.size()>;

  ByType masses_{}, squares_{};
};

/// Calls visit(type, particle) for all in the cell.
void for_each_body(const io::CellOutput& cell, const auto& visit) {
  for (const io::BodyOutput& particle : cell.gas) visit(io::gas_type, particle);
  for (const io::BodyOutput& particle : cell.collisionless) visit(particle.type, particle);
}

}  // namespace starling::power
