#include "io/initial/settings.hpp"

#include <fmt/format.h>

#include <vector>

#include "io/initial/paths.hpp"

namespace starling::io {
namespace {

KeySection describe_initial() {
  return KeySection{.unread = {"cleanup_smoothing_lengths", "smoothing_length_scaling",
                               "stars_smoothing_length", "black_holes_smoothing_length"}};
}
const Section initial_section("InitialConditions", describe_initial);
const Key file_name_key(
    "InitialConditions:file_name", required,
    "An [HDF5 file](files.md#initial-conditions), any piece of it, its base name or its folder");
const Key periodic_key("InitialConditions:periodic", required, "Whether the box wraps around");
const Key dimension_key("InitialConditions:dimension", optional, "Replaces the header's `Dimension`", {1, 3});
const Key box_size_key("InitialConditions:box_size", optional,
                       "One to three sides, in place of the header's `BoxSize`. 0 is no box");
const Key type_map_key(
    "InitialConditions:type_map", optional,
    "For each of the file's types in turn, the type that it is run as, or −1 to leave it out");
const Key remap_ids_key("InitialConditions:remap_ids", "0",
                        "Number the particles from 1, by type and then in the order of the file");
const Key replicate_key("InitialConditions:replicate", "1",
                        "Tile the box so many times along each axis in use", {1, 1000});
const Key shift_key("InitialConditions:shift", "[0, 0, 0]",
                    "Move every particle by this vector, after any tiling");
const Key cleanup_h_factors_key(
    "InitialConditions:cleanup_h_factors", "0",
    "With `-c`: divide lengths and masses by h, if they have no [labels](files.md#units-and-labels)");
const Key cleanup_velocity_factors_key("InitialConditions:cleanup_velocity_factors", "0",
                                       "With `-c`: multiply velocities by √`a_begin`, if they have no "
                                       "labels. If one of the two cleanup keys is 1, both must be given");
const Key ignore_labels_key("InitialConditions:ignore_labels", "0",
                            "Go by the two cleanup keys and the header's units alone");
const Key override_cosmology_key("InitialConditions:override_cosmology", "0",
                                 "Run although the file states another cosmology or scale factor");
const Key accept_partial_key(
    "InitialConditions:accept_partial", "0",
    "Start from a snapshot that lacks some of its run's particles or evolved fields");
const Key generate_gas_key(
    "InitialConditions:generate_gas_in_ics", "0",
    "Split each particle of type 1 into dark matter and gas. Needs `-c`, `-s` and `SPH:initial_temperature`");
const Key metadata_group_key("InitialConditions:metadata_group_name", "ICs_parameters",
                             "An HDF5 group to copy into snapshots");

bool read_generation(Parameters& parameters, const RunInfo& run, bool has_energy) {
  const Key& key = generate_gas_key;
  if (!parameters.flag(key)) return false;
  if (!run.cosmology || !run.hydro) parameters.refuse(key, "That needs --cosmology and --hydro.");
  if (!has_energy) parameters.refuse(key, "That needs SPH:initial_temperature.");
  if (run.cosmology->baryons == 0 || run.cosmology->cdm == 0) {
    parameters.refuse(key, "That needs both Cosmology:Omega_b and Omega_cdm above 0.");
  }
  return true;
}

void read_type_map(Parameters& parameters, ByType<int>& map) {
  const Key& key = type_map_key;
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

hdf5::Node InitialSettings::open(const std::filesystem::path& path) const {
  return memory ? memory->reopen() : open_initial_file(path);
}

InitialSettings InitialSettings::read(Parameters& parameters, const RunInfo& run,
                                      std::optional<double> energy) {
  InitialSettings settings;
  settings.file = parameters.text(file_name_key);
  settings.periodic = parameters.flag(periodic_key);
  settings.remap_ids = parameters.flag(remap_ids_key);
  settings.generate_gas = read_generation(parameters, run, energy.has_value());
  settings.replicate = parameters.integer(replicate_key);
  settings.shift = parameters.vector(shift_key);
  settings.metadata_group = parameters.text(metadata_group_key);
  settings.energy = energy;

  read_type_map(parameters, settings.type_map);
  if (parameters.has(dimension_key)) settings.dimension = parameters.integer(dimension_key);
  if (parameters.has(box_size_key)) settings.box = parameters.list(box_size_key, 3);
  settings.cleans_h = flag_if_given(parameters, cleanup_h_factors_key);
  settings.cleans_velocity = flag_if_given(parameters, cleanup_velocity_factors_key);
  settings.ignores_labels = parameters.flag(ignore_labels_key);
  settings.overrides_cosmology = parameters.flag(override_cosmology_key);
  settings.accepts_partial = parameters.flag(accept_partial_key);
  settings.has_cosmology_section = parameters.has_section("Cosmology");
  return settings;
}

}  // namespace starling::io
