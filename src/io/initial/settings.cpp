#include "io/initial/settings.hpp"

#include <fmt/format.h>

#include <vector>

namespace starling::io {
namespace {

bool read_generation(Parameters& parameters, const RunInfo& run, bool has_energy) {
  constexpr std::string_view key = "InitialConditions:generate_gas_in_ics";
  if (!parameters.flag(key)) return false;
  if (!run.cosmology || !run.hydro) parameters.refuse(key, "That needs --cosmology and --hydro.");
  if (!has_energy) parameters.refuse(key, "That needs SPH:initial_temperature.");
  if (run.cosmology->baryons == 0 || run.cosmology->cdm == 0) {
    parameters.refuse(key, "That needs both Cosmology:Omega_b and Omega_cdm above 0.");
  }
  return true;
}

void read_type_map(Parameters& parameters, ByType<int>& map) {
  constexpr std::string_view key = "InitialConditions:type_map";
  if (!parameters.has(key)) return;
  const std::vector<double> targets = parameters.list(key, map.size());
  for (std::size_t type = 0; type < targets.size(); ++type) {
    const double target = targets[type];
    if (target != static_cast<double>(type) && target != InitialSettings::left_out && target != dark_type &&
        target != background_type && target != star_type) {
      parameters.refuse(
          key, fmt::format("Its entry for type {0} must be {0}, a collisionless type (1, 2 or 4), or -1 "
                           "to leave the type out.",
                           type));
    }
    map.at(type) = static_cast<int>(target);
  }
}

std::optional<bool> flag_if_given(Parameters& parameters, std::string_view key) {
  const bool on = parameters.flag(key);
  return parameters.has(key) ? std::optional(on) : std::nullopt;
}

}  // namespace

InitialSettings InitialSettings::read(Parameters& parameters, const RunInfo& run,
                                      std::optional<double> energy) {
  InitialSettings settings;
  settings.file = parameters.text("InitialConditions:file_name");
  settings.periodic = parameters.flag("InitialConditions:periodic");
  settings.remap_ids = parameters.flag("InitialConditions:remap_ids");
  settings.generate_gas = read_generation(parameters, run, energy.has_value());
  settings.replicate = parameters.integer("InitialConditions:replicate", {1, 1000});
  settings.shift = parameters.vector("InitialConditions:shift");
  settings.metadata_group = parameters.text("InitialConditions:metadata_group_name");
  settings.energy = energy;

  read_type_map(parameters, settings.type_map);
  if (parameters.has("InitialConditions:dimension"))
    settings.dimension = parameters.integer("InitialConditions:dimension", {1, 3});
  if (parameters.has("InitialConditions:box_size"))
    settings.box = parameters.list("InitialConditions:box_size", 3);
  settings.cleans_h = flag_if_given(parameters, "InitialConditions:cleanup_h_factors");
  settings.cleans_velocity = flag_if_given(parameters, "InitialConditions:cleanup_velocity_factors");
  settings.ignores_labels = parameters.flag("InitialConditions:ignore_labels");
  settings.overrides_cosmology = parameters.flag("InitialConditions:override_cosmology");
  settings.accepts_partial = parameters.flag("InitialConditions:accept_partial");
  settings.has_cosmology_section = parameters.has_section("Cosmology");
  return settings;
}

}  // namespace starling::io
