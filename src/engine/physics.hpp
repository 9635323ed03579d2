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
  std::optional<CosmologySettings> cosmology;
  std::shared_ptr<const potentials::Potential> potential;
};

}  // namespace starling::engine
