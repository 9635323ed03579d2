#include "run/outputs/group_output.hpp"

#include <cmath>
#include <string_view>
#include <vector>

#include "analysis/groups/catalogue_file.hpp"
#include "analysis/groups/haloes.hpp"
#include "base/error.hpp"
#include "io/files/atomic_file.hpp"
#include "io/snapshot/header.hpp"
#include "io/statistics.hpp"

namespace starling::app {
namespace {

KeySection describe_fof() {
  return KeySection{
      .note = "With `--fof`: see [groups](groups.md). The times are those at which black holes are seeded.",
      .unread = {"dump_catalogue_when_seeding"},
      .restart = Restart::may_change};
}
const Section fof_section("FOF", describe_fof);
const Key catalogue_name_key("FOF:basename", required,
                             "Catalogues are named `BASENAME_NNNN.hdf5`, with the snapshot's number or "
                             "label. It may include a folder");
const Key linking_types_key(
    "FOF:linking_types", required,
    "Seven switches, by type. Two such particles nearer than the linking length are in one group");
const Key attaching_types_key("FOF:attaching_types", required,
                              "Seven switches, by type. Such a particle takes the group of the nearest "
                              "linking particle within the linking length, if that has one");
const Key min_group_size_key("FOF:min_group_size", required, "The fewest linking particles in a group",
                             Limits::at_least(1));
const Key linking_length_key(
    "FOF:absolute_linking_length", "-1",
    "The comoving linking length; −1 is not set. It wins over the ratio, and is required without `-c`");
const Key linking_ratio_key("FOF:linking_length_ratio", required,
                            "The linking length over (m / Ω ρ_crit,0)^⅓, where m is the mean mass of type 1, "
                            "and Ω is Ω_cdm with `-s` and Ω_m without",
                            positive);
const Key first_group_key("FOF:group_id_offset", "1", "The first group's ID");
const Key no_group_key("FOF:group_id_default", "2147483647", "The ID of particles in no group");
const Key seeding_key("FOF:seed_black_holes_enabled", "0",
                      "With `-B`: groups get [black holes](galaxies.md#black-holes)");
const Key seed_halo_key("FOF:black_hole_seed_halo_mass_Msun", required,
                        "With that: the least mass of such a group", positive);

const Key invoke_fof_key("Snapshots:invoke_fof", "0",
                         "Find groups with each snapshot. It is 1 with `--fof`, and must agree with that "
                         "flag unless the groups seed black holes");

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
  groups::Settings settings;
  settings.min_size = parameters.integer(min_group_size_key);
  settings.first_id = parameters.integer(first_group_key);
  settings.no_group = parameters.integer(no_group_key);
  if (settings.no_group >= settings.first_id && settings.no_group - settings.first_id < 1'000'000)
    parameters.refuse(no_group_key,
                      "A group would have that ID. It must be below FOF:group_id_offset, or far above.");
  settings.linking = read_types(parameters, linking_types_key);
  settings.attaching = read_types(parameters, attaching_types_key);
  if (settings.linking.none()) parameters.refuse(linking_types_key, "At least one type must link.");
  if ((settings.linking & settings.attaching).any()) {
    parameters.refuse(attaching_types_key, "A type cannot both link and attach.");
  }

  // SWIFT's files spell "not set" as -1.
  if (parameters.real(linking_length_key) != -1) {
    settings.length = parameters.real(linking_length_key, positive);
  }
  return settings;
}

}  // namespace

std::optional<GroupOutput> GroupOutput::read(Parameters& parameters, bool requested, bool with_black_holes,
                                             const io::RunInfo& run, Warnings& warnings) {
  const std::string& key = invoke_fof_key.name();
  const std::optional<CosmologySettings>& cosmology = run.cosmology;
  const bool seeds = requested && parameters.flag(seeding_key);
  if (seeds && !with_black_holes) parameters.refuse(seeding_key, "That needs --black-holes.");
  if (!requested && with_black_holes && cosmology && parameters.has(seeding_key) &&
      parameters.flag(seeding_key))
    parameters.refuse(seeding_key, "That needs --fof. Give the flag, or set it to 0.");
  if (requested && !parameters.has(key)) {
    parameters.set({key, "1", "--fof"});
    if (!seeds && parameters.has("FOF:delta_time"))
      warnings.emplace_back("Groups are found with each snapshot. FOF:delta_time has no effect.");
  }
  if (parameters.flag(key) != requested && !seeds)
    parameters.refuse(key, requested ? "Then --fof finds no groups. Set it to 1, or leave out the flag."
                                     : "That needs --fof.");
  if (!requested) {
    parameters.ignore("FOF");
    return std::nullopt;
  }

  GroupOutput output;
  output.stem_ = parameters.text(catalogue_name_key);
  if (parameters.has("Snapshots:basename") && output.stem_ == parameters.text("Snapshots:basename")) {
    parameters.refuse(catalogue_name_key, "It must differ from Snapshots:basename.");
  }
  output.settings_ = read_settings(parameters);
  output.has_catalogues_ = parameters.flag(key);
  if (seeds) {
    const groups::Types members = output.settings_.linking | output.settings_.attaching;
    if (!members[io::gas_type] || !members[io::black_hole_type])
      parameters.refuse(attaching_types_key,
                        "For seeding, gas and black holes (types 0 and 5) must link or attach.");
    output.seeding_ = {io::OutputTimes::read(parameters, "FOF", run, warnings),
                       constants::solar_mass.in(run.units) * parameters.real(seed_halo_key)};
  }
  if (output.settings_.length > 0) return output;

  if (!cosmology) parameters.refuse(linking_length_key, "It is required without --cosmology.");
  output.length_ratio_ = parameters.real(linking_ratio_key);
  output.mean_density_ =
      (cosmology->cdm + (run.hydro ? 0 : cosmology->baryons)) * cosmology->critical_density;
  if (output.mean_density_ <= 0) parameters.refuse(linking_length_key, "It is required without dark matter.");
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

groups::Found GroupOutput::find(const io::SnapshotView& view, const io::RunInfo& run,
                                const comm::World& world, tasks::Scheduler& scheduler) const {
  groups::Settings settings = settings_;
  if (settings.length == 0) {
    const double mass = io::add_up(view, run, world, scheduler, io::Parts::none()).mean_mass(io::dark_type);
    settings.length = length_ratio_ * std::cbrt(mass / mean_density_);
    world.together([&] {
      if (settings.length > 0) return;
      throw InputError(
          "FOF:linking_length_ratio needs particles of type 1. Set FOF:absolute_linking_length.");
    });
  }
  return groups::find_groups(view, settings, run.simulation_box, world, scheduler);
}

groups::Found GroupOutput::find_haloes(const io::SnapshotView& view, const io::RunInfo& run,
                                       const comm::World& world, tasks::Scheduler& scheduler) const {
  groups::Found found = find(view, run, world, scheduler);
  groups::measure_haloes(found, settings_, run.simulation_box, run.cosmology, world, scheduler);
  return found;
}

io::SnapshotView GroupOutput::write(const io::SnapshotView& view, const std::string& label,
                                    const io::RunInfo& run, const Units& units, const comm::World& world,
                                    tasks::Scheduler& scheduler) const {
  const groups::Found found = find_haloes(view, run, world, scheduler);
  io::hdf5::Node snapshot = io::hdf5::Node::memory_file(path(label).string() + ".metadata");
  if (world.rank() == 0)
    io::write_snapshot_header(snapshot, run, units, {.time = view.time, .scale_factor = view.scale_factor});
  groups::write_catalogue(path(label), found.catalogue, snapshot, run.units, units, world);
  return found.view;
}

}  // namespace starling::app
