#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "params/parameters.hpp"
#include "params/units.hpp"
#include "particles/schema.hpp"
#include "physics/hydro/settings.hpp"
#include "starling/version.hpp"

namespace starling::io {

/// The support of the softening kernel over the Plummer-equivalent length.
inline constexpr float softening_support = 3;

/// What output files record about a run, in internal units.
struct RunInfo {
  std::string name;
  Units units;
  double newton = 0;
  SimulationBox simulation_box;
  Vec3d shift;
  TimeSettings time;
  std::optional<HydroSettings> hydro;
  std::optional<GravitySettings> gravity;
  std::optional<CosmologySettings> cosmology;
  bool external_gravity = false, stars = false;
  bool has_sources = false;  ///< Of energy or momentum.
  Schema schema;
  std::map<std::string, std::string> models;  ///< Of galaxy formation, such as "Cooling", that the run has.
  ParameterList used, unused;
};

}  // namespace starling::io
