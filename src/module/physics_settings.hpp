#pragma once

#include <memory>
#include <optional>

#include "base/working_units.hpp"
#include "particles/particles.hpp"
#include "physics/hydro/settings.hpp"
#include "physics/potentials/potential.hpp"

namespace starling::engine {

class StepPlan;

struct PhysicsSettings {
  SimulationBox simulation_box;
  TimeSettings time;
  std::optional<HydroSettings> hydro;
  std::optional<GravitySettings> gravity;
  InitialForm initial_form{};
  std::optional<CosmologySettings> cosmology{};
  std::shared_ptr<const potentials::Potential> potential{};
  std::shared_ptr<const StepPlan> plan{};
  double widest_softening = 0;  ///< With a mesh.
  WorkingUnits units{};         ///< Those of all the above.

  [[nodiscard]] bool has_mesh() const { return gravity && simulation_box.periodic; }
  [[nodiscard]] bool has_field() const { return gravity || potential; }

  /// What turns the timeline's dates, and its measure of steps, into the user's.
  [[nodiscard]] double date_unit() const { return cosmology ? 1 : units.time; }

  [[nodiscard]] const char* date_name() const { return cosmology ? "scale factor" : "time"; }

  /// The same physics, which is in the user's units, in these.
  [[nodiscard]] PhysicsSettings in(const WorkingUnits& working) const;

  /// The mesh knows no softening, so this moves the split between tree and mesh out until the tree's range
  /// covers every softening kernel. `widest` is that of any particles whose own is not among the settings.
  void keep_softening_off_mesh(double widest);

  /// With the softenings and floors as the comoving values that hold at the scale factor `a`.
  [[nodiscard]] PhysicsSettings at(double a) const;
};

}  // namespace starling::engine
