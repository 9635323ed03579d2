#include "analysis/groups/catalogue_file.hpp"

#include <cstdint>
#include <vector>

#include "io/files/atomic_file.hpp"
#include "io/files/hdf5.hpp"
#include "io/snapshot/fields.hpp"

namespace starling::groups {
namespace {

namespace fs = std::filesystem;
using io::hdf5::Node;

/// Calls visit(meaning, value_of) for each dataset, where value_of(group) is in `units`.
template <class Visit>
void for_each_field(const Catalogue& catalogue, const Units& internal, const Units& units,
                    const Visit& visit) {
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
  visit(Field{"Velocities", "Peculiar velocity of the centre of mass", dimensions::velocity},
        [&](const Group& group) { return group.velocity * internal.to(units, dimensions::velocity); });
  if (catalogue.has_most_bound) {
    visit(Field{"MostBoundParticleIDs", "The member with the lowest potential", {}, 0, true},
          [](const Group& group) { return group.most_bound_id; });
    visit(Field{"MostBoundPositions", "Comoving position of that member", dimensions::length, 1},
          [&](const Group& group) { return group.most_bound_position * to_length; });
  }
  for (std::size_t k = 0; catalogue.has_spheres && k < overdensity_kinds.size(); ++k) {
    const auto& [name, contrast, is_critical] = overdensity_kinds.at(k);
    const std::string sphere = fmt::format("of the sphere about the {} with {} times the {} density",
                                           catalogue.has_most_bound ? "most bound member" : "centre of mass",
                                           contrast, is_critical ? "critical" : "mean");
    visit(Field{fmt::format("Masses{}", name), "Mass " + sphere, dimensions::mass},
          [&](const Group& group) { return group.spheres.at(k).mass * to_mass; });
    visit(Field{fmt::format("Radii{}", name), "Comoving radius " + sphere, dimensions::length, 1},
          [&](const Group& group) { return group.spheres.at(k).radius * to_length; });
  }
}

void write_values(const fs::path& path, const Catalogue& catalogue, const Units& internal, const Units& units,
                  const comm::World& world) {
  Node file;
  world.together([&] { file = Node::create_file(path, world); });
  file.add_group("Groups");
  const io::hdf5::Rows mine{catalogue.first, catalogue.groups.size()};
  for_each_field(catalogue, internal, units, [&](const Field& field, const auto& value_of) {
    using Value = decltype(value_of(Group{}));
    std::vector<Value> values;
    values.reserve(mine.count);
    for (const Group& group : catalogue.groups) values.push_back(value_of(group));
    Node dataset = file.add_dataset("Groups/" + field.name, io::hdf5::element_of(Value{}), catalogue.total);
    if (catalogue.total > 0) dataset.write(mine, values.data());
  });
  file.close();
  world.together([] {});  // Every rank has closed its share before one opens the file again.
}

/// That of a snapshot without particles, but for the kind of file and the number of groups.
void write_header(Node header, const Node& snapshot, std::uint64_t groups) {
  header.set_text("Code", "SWIFT");
  header.set_text("Generator", "Starling");
  header.set_text("OutputType", "FOF");
  header.set_text("SelectOutput", "Default");
  header.set_text("RunName", snapshot.text("RunName").value_or(""));
  for (const char* name : {"BoxSize", "Shift", "Time", "Redshift", "Scale-factor", "Dimension", "TimeBase_dt",
                           "TimeBase_dloga", "MassTable", "InitialMassTable"}) {
    if (snapshot.has_attribute(name)) header.set(name, snapshot.numbers(name));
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

void describe(const fs::path& path, const Catalogue& catalogue, const Node& snapshot, const Units& units) {
  Node file = Node::update_file(path);
  write_header(file.add_group("Header"), snapshot.open("Header"), catalogue.total);
  for (const char* name :
       {"Code", "Units", "InternalCodeUnits", "PhysicalConstants", "Cosmology", "Parameters",
        "UnusedParameters", "Policy", "GravityScheme", "HydroScheme", "SubgridScheme"}) {
    if (snapshot.has(name)) file.add_copy(name, snapshot.open(name));
  }
  for_each_field(catalogue, units, units, [&](const Field& field, const auto& /*value_of*/) {
    Node dataset = file.open("Groups/" + field.name);
    io::describe(field, dataset, units, snapshot.open("Header").numbers("Scale-factor").front());
  });
  file.close();
}

}  // namespace

void write_catalogue(const fs::path& path, const Catalogue& catalogue, const Node& snapshot,
                     const Units& internal, const Units& units, const comm::World& world) {
  io::AtomicFile atomic_file(path);
  world.together([&] { atomic_file.check_folder(); });
  write_values(atomic_file.path(), catalogue, internal, units, world);
  if (world.rank() != 0) {
    atomic_file.release();
    return;
  }
  describe(atomic_file.path(), catalogue, snapshot, units);
  atomic_file.publish();
}

}  // namespace starling::groups
