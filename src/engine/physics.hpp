#pragma once

#include <memory>
#include <optional>

#include "base/physics.hpp"
#include "potentials/potential.hpp"

namespace starling::engine {

struct Physics {
  Domain domain;
  TimeSettings time;
  std::optional<HydroSettings> hydro;
  std::optional<GravitySettings> gravity;
  bool starts_from_entropy = false;  ///< The initial gas `energy` is P / rho^gamma, not energy per mass.
  std::optional<CosmologySettings> cosmology{};
  std::shared_ptr<const potentials::Potential> potential{};

  [[nodiscard]] bool has_mesh() const { return gravity && domain.periodic; }
  [[nodiscard]] bool has_field() const { return gravity || potential; }

  /// With the softenings and floors as the comoving values that hold at this scale factor.
  [[nodiscard]] Physics at(double scale_factor) const;
};

}  // namespace starling::engine
