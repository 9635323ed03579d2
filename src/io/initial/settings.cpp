#include "io/initial/settings.hpp"

#include <fmt/format.h>

#include <cmath>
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

}  // namespace

InitialSettings InitialSettings::read(Parameters& parameters, const RunInfo& run,
                                      std::optional<double> energy, Warnings& warnings) {
  InitialSettings settings;
  settings.file = parameters.text("InitialConditions:file_name");
  settings.periodic = parameters.flag("InitialConditions:periodic");
  settings.remap_ids = parameters.flag("InitialConditions:remap_ids");
  settings.generate_gas = read_generation(parameters, run, energy.has_value());
  settings.replicate = parameters.integer("InitialConditions:replicate", {1, 1000});
  settings.shift = parameters.vector("InitialConditions:shift");
  settings.metadata_group = parameters.text("InitialConditions:metadata_group_name");
  settings.energy = energy;

  const auto cleans_up = [&](std::string_view key) {
    if (!parameters.flag(key)) return false;
    if (!run.cosmology) warnings.push_back(fmt::format("{} has no effect without --cosmology.", key));
    return run.cosmology.has_value();
  };
  if (cleans_up("InitialConditions:cleanup_h_factors")) settings.little_h = run.cosmology->h;
  if (cleans_up("InitialConditions:cleanup_velocity_factors"))
    settings.velocity_factor = std::sqrt(run.time.begin);
  return settings;
}

}  // namespace starling::io
