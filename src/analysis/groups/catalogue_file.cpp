#include "analysis/groups/catalogue_file.hpp"

#include <cstdint>
#include <vector>

#include "io/files/atomic_file.hpp"
#include "io/files/hdf5.hpp"
#include "io/snapshot/fields.hpp"
#include "io/snapshot/header.hpp"

namespace starling::groups {
namespace {

namespace fs = std::filesystem;
using io::hdf5::Node;

/// Calls visit(meaning, value_of) for each dataset, where value_of(group) is in `units`.
template <class Visit>
void for_each_field(const Units& internal, const Units& units, const Visit& visit) {
  const double to_mass = internal.to(units, dimensions::mass);
  const double to_length = internal.to(units, dimensions::length);
  visit(Field{"GroupIDs", "The value of FOFGroupIDs in the group's particles", {}, 0, true},
        [](const Group& group) { return group.id; });
  visit(Field{"Sizes", "Number of particles, linked and attached", {}, 0, true},
        [](const Group& group) { return group.size; });
  visit(Field{"Masses", "Mass of all the group's particles", dimensions::mass},
        [&](const Group& group) { return group.mass * to_mass; });
  visit(Field{"Centres", "Comoving centre of mass", dimensions::length, 1},
        [&](const Group& group) { return group.centre * to_length; });
  visit(Field{"Radii", "Comoving distance of the farthest member from the centre", dimensions::length, 1},
        [&](const Group& group) { return group.radius * to_length; });
}

void write_values(const fs::path& path, const Catalogue& catalogue, const Units& internal, const Units& units,
                  const comm::World& world) {
  Node file;
  world.together([&] { file = Node::create_file(path, world); });
  file.add_group("Groups");
  const io::hdf5::Rows mine{catalogue.first, catalogue.groups.size()};
  for_each_field(internal, units, [&](const Field& field, const auto& value_of) {
    using Value = decltype(value_of(Group{}));
    std::vector<Value> values;
    values.reserve(mine.count);
    for (const Group& group : catalogue.groups) values.push_back(value_of(group));
    Node dataset = file.add_dataset("Groups/" + field.name, io::hdf5::element_of(Value{}), catalogue.total);
    if (catalogue.total > 0) dataset.write({&mine, mine.count > 0 ? 1U : 0U}, values.data());
  });
  file.close();
  world.together([] {});  // Every rank has closed its share before one opens the file again.
}

/// That of a snapshot without particles, but for the kind of file and the number of groups.
void write_header(Node header, const Node& snapshot, std::uint64_t groups, const io::RunInfo& run) {
  header.set_text("Code", "SWIFT");
  header.set_text("Generator", "Starling");
  header.set_text("OutputType", "FOF");
  header.set_text("SelectOutput", "Default");
  header.set_text("RunName", run.name);
  for (const char* name : {"BoxSize", "Shift", "Time", "Redshift", "Scale-factor", "Dimension", "TimeBase_dt",
                           "TimeBase_dloga", "MassTable", "InitialMassTable"}) {
    header.set(name, snapshot.numbers(name));
  }
  header.add_strings("PartTypeNames", io::type_names);
  for (const char* name : {"NumPart_ThisFile", "TotalNumberOfParticles"}) {
    header.set(name, std::vector<std::int64_t>(io::type_names.size()));
  }
  for (const char* name : {"NumPart_Total", "NumPart_Total_HighWord", "Flag_Entropy_ICs"}) {
    header.set(name, std::vector<std::uint32_t>(io::type_names.size()));
  }
  header.set("CanHaveTypes", std::vector<std::int32_t>(io::type_names.size()));
  header.set("NumFilesPerSnapshot", 1);
  header.set("ThisFile", 0);
  header.set("Virtual", 0);
  header.set("NumGroups_Total", static_cast<std::int64_t>(groups));
  header.set("NumGroups_ThisFile", static_cast<std::int64_t>(groups));
}

void describe(const fs::path& path, std::uint64_t groups, const io::SnapshotView& view,
              const io::RunInfo& run, const Units& units) {
  Node snapshot = Node::memory_file(path.string() + ".metadata");
  io::write_snapshot_header(snapshot, run, units, {.time = view.time, .scale_factor = view.scale_factor});

  Node file = Node::update_file(path);
  write_header(file.add_group("Header"), snapshot.open("Header"), groups, run);
  for (const char* name :
       {"Code", "Units", "InternalCodeUnits", "PhysicalConstants", "Cosmology", "Parameters",
        "UnusedParameters", "Policy", "GravityScheme", "HydroScheme", "SubgridScheme"}) {
    if (snapshot.has(name)) file.add_copy(name, snapshot.open(name));
  }
  for_each_field(run.units, units, [&](const Field& field, const auto& /*value_of*/) {
    Node dataset = file.open("Groups/" + field.name);
    io::describe(field, dataset, units, view.scale_factor);
  });
  file.close();
}

}  // namespace

void write_catalogue(const fs::path& path, const Catalogue& catalogue, const io::SnapshotView& view,
                     const io::RunInfo& run, const Units& units, const comm::World& world) {
  io::AtomicFile atomic_file(path);
  world.together([&] { atomic_file.check_folder(); });
  write_values(atomic_file.path(), catalogue, run.units, units, world);
  if (world.rank() != 0) {
    atomic_file.release();
    return;
  }
  describe(atomic_file.path(), catalogue.total, view, run, units);
  atomic_file.publish();
}

}  // namespace starling::groups
