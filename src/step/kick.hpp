#pragma once

#include <optional>
#include <span>

#include "module/step_context.hpp"
#include "physics/hydro/comoving.hpp"
#include "step/step_data.hpp"

namespace starling::engine {

/// The only place where a step changes particles. Each member works on one cell, from that cell's task.
class Integrator {
 public:
  Integrator(const Domain& domain, const StepContext& now, StepData& data)
      : domain_(domain), now_(now), data_(data) {}

  /// For the force loop: the next bin of a gas particle.
  Bin choose_bin(CellId id, const sph::Comoving& comoving, const sph::Update& update, sph::Force& force);

  /// Ends the steps of the cell's active particles and starts their next. Does nothing if it has been done.
  void kick(CellId id);

  /// Kicks, and then does what cannot be undone: wakes particles. Reports nothing if nothing changed.
  std::optional<Report> complete_step(CellId id, std::span<const sph::WakeUp> wake_ups);

  /// Kicks, then rewinds for a repeat. If the cell's kernels needed more room than the plan gave, it reports
  /// more. Some cells are kicked before that need is known, so all are, and no result depends on which. A
  /// fault that is not curable stays.
  std::optional<Report> undo_step(CellId id);

 private:
  void take_field(CellId id, std::size_t i, Body& body) const;
  std::uint32_t kick_gas(CellId id);
  std::uint32_t kick_collisionless(CellId id);
  bool wake_up(Cell& cell, std::span<const sph::WakeUp> wake_ups) const;

  const Domain& domain_;
  const StepContext& now_;
  StepData& data_;
};

}  // namespace starling::engine
