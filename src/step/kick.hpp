#pragma once

#include <optional>
#include <span>

#include "module/step_context.hpp"
#include "physics/hydro/comoving.hpp"
#include "step/step_data.hpp"

namespace starling::engine {

/// Moves particles through their steps. Each member works on one cell, from that cell's task.
class Integrator {
 public:
  Integrator(const Domain& domain, const StepContext& now, StepData& data)
      : domain_(domain), now_(now), data_(data) {}

  /// For the force loop: the next bin of a gas particle.
  Bin choose_bin(CellId id, const sph::Comoving& comoving, const sph::Update& update, sph::Force& force);

  /// Ends the steps of the cell's active particles and starts their next. Does nothing if it has been done.
  void kick(CellId id);

  /// After the kick, and for good. Returns whether any particle's step was cut short.
  bool wake_up(CellId id, std::span<const sph::WakeUp> wake_ups) const;

  /// Ends the cell's step. Reports nothing unless it was kicked or is `changed` in another way.
  std::optional<Report> report(CellId id, bool changed);

  /// Kicks, then rewinds for a repeat. If the cell's kernels needed more room than the plan gave, it reports
  /// more. Some cells are kicked before that need is known, so all are, and no result depends on which. A
  /// fault that is not curable stays.
  std::optional<Report> undo_step(CellId id);

 private:
  void take_forces(CellId id, std::size_t i, Body& body, Vec3f& hydro_acceleration) const;
  std::uint32_t kick_gas(CellId id);

  /// The first of them is the cell's particle number `first`.
  template <class Record>
  std::uint32_t kick_collisionless(CellId id, Table<Record>& bodies, std::size_t first);

  const Domain& domain_;
  const StepContext& now_;
  StepData& data_;
};

}  // namespace starling::engine
