#include "run/outputs/group_output.hpp"

#include <cmath>
#include <string_view>
#include <vector>

#include "analysis/groups/catalogue_file.hpp"
#include "base/error.hpp"
#include "io/files/atomic_file.hpp"
#include "io/statistics.hpp"

namespace starling::app {
namespace {

groups::Types read_types(Parameters& parameters, std::string_view key) {
  constexpr std::string_view form =
      "It must be seven switches, one for each particle type, such as [0, 1, 0, 0, 0, 0, 0].";
  if (!parameters.has(key)) parameters.refuse(key, form);
  groups::Types types;
  for (std::size_t type = 0; const double on : parameters.reals(key, std::vector<double>(types.size()))) {
    if (on != 0 && on != 1) parameters.refuse(key, form);
    types[type++] = on == 1;
  }
  return types;
}

groups::Settings read_settings(Parameters& parameters) {
  if (parameters.flag("FOF:seed_black_holes_enabled")) {
    parameters.refuse("FOF:seed_black_holes_enabled",
                      "That asks for black holes, which Starling does not have.");
  }
  groups::Settings settings;
  settings.min_size = parameters.integer("FOF:min_group_size", Limits::at_least(1));
  settings.first_id = parameters.integer("FOF:group_id_offset");
  settings.no_group = parameters.integer("FOF:group_id_default");
  settings.linking = read_types(parameters, "FOF:linking_types");
  settings.attaching = read_types(parameters, "FOF:attaching_types");
  if (settings.linking.none()) parameters.refuse("FOF:linking_types", "At least one type must link.");
  if ((settings.linking & settings.attaching).any()) {
    parameters.refuse("FOF:attaching_types", "A type cannot both link and attach.");
  }

  // SWIFT's files spell "not set" as -1.
  if (parameters.real("FOF:absolute_linking_length") != -1) {
    settings.length = parameters.real("FOF:absolute_linking_length", positive);
  }
  return settings;
}

}  // namespace

std::optional<GroupOutput> GroupOutput::read(Parameters& parameters, bool requested, bool with_gas,
                                             const std::optional<CosmologySettings>& cosmology,
                                             Warnings& warnings) {
  constexpr const char* key = "Snapshots:invoke_fof";
  if (requested && !parameters.has(key)) {
    parameters.set({key, "1", "--fof"});
    if (parameters.has("FOF:delta_time"))
      warnings.emplace_back("Groups are found with each snapshot. FOF:delta_time has no effect.");
  }
  if (parameters.flag(key) != requested)
    parameters.refuse(key, requested ? "Then --fof finds no groups. Set it to 1, or leave out the flag."
                                     : "That needs --fof.");
  if (!requested) {
    parameters.ignore("FOF");
    return std::nullopt;
  }

  GroupOutput output;
  output.stem_ = parameters.text("FOF:basename");
  if (parameters.has("Snapshots:basename") && output.stem_ == parameters.text("Snapshots:basename")) {
    parameters.refuse("FOF:basename", "It must differ from Snapshots:basename.");
  }
  output.settings_ = read_settings(parameters);
  if (output.settings_.length > 0) return output;

  if (!cosmology) parameters.refuse("FOF:absolute_linking_length", "It is required without --cosmology.");
  output.length_ratio_ = parameters.real("FOF:linking_length_ratio", positive);
  output.mean_density_ = (cosmology->cdm + (with_gas ? 0 : cosmology->baryons)) * cosmology->critical_density;
  if (output.mean_density_ <= 0)
    parameters.refuse("FOF:absolute_linking_length", "It is required without dark matter.");
  return output;
}

std::filesystem::path GroupOutput::path(const std::string& label) const {
  return stem_ + "_" + label + ".hdf5";
}

void GroupOutput::prepare(const comm::World& world) const {
  world.together([&] {
    if (world.rank() == 0) io::check_writable(path("0000"));
  });
}

io::SnapshotView GroupOutput::write(const io::SnapshotView& view, const std::string& label,
                                    const io::RunInfo& run, const Units& units, const comm::World& world,
                                    tasks::Scheduler& scheduler) const {
  groups::Settings settings = settings_;
  if (settings.length == 0) {
    const double mass = io::add_up(view, run, world).mean_mass(io::dark_type);
    settings.length = length_ratio_ * std::cbrt(mass / mean_density_);
    world.together([&] {
      if (settings.length > 0) return;
      throw InputError(
          "FOF:linking_length_ratio needs particles of type 1. Set FOF:absolute_linking_length.");
    });
  }
  const groups::Found found = groups::find_groups(view, settings, run.simulation_box, world, scheduler);
  groups::write_catalogue(path(label), found.catalogue, view, run, units, world);
  return found.view;
}

}  // namespace starling::app
