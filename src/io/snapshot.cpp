#include "io/snapshot.hpp"

#include <fmt/format.h>

#include <system_error>
#include <utility>

#include "base/error.hpp"
#include "io/snapshot_header.hpp"
#include "io/snapshot_particles.hpp"
#include "io/statistics.hpp"
#include "io/text_file.hpp"

namespace starling::io {
namespace {

using hdf5::Node;
namespace fs = std::filesystem;

fs::path temporary_name(fs::path path) { return path += ".partial"; }

/// A type that is in the file, and what remains to be said about it once its datasets are written.
struct WrittenType {
  std::size_t type;
  CellIndex index;
  std::vector<FieldInfo> fields;
};

void write_cells(Node cells, const CellGrid& grid, const std::vector<WrittenType>& types, double scale) {
  Node shape = cells.add_group("Meta-data");
  shape.set("dimension", std::vector{grid.sides().x, grid.sides().y, grid.sides().z});
  shape.set("nr_cells", static_cast<int>(grid.size()));
  shape.set("size", grid.width() * scale);
  std::vector<Vec3d> centres(grid.size());
  for (std::uint32_t cell = 0; cell < grid.size(); ++cell) centres[cell] = grid.centre(cell) * scale;
  cells.add_array("Centres", centres);
  for (const WrittenType& written : types) written.index.write(cells, group_of(written.type), scale);
}

void describe_type(Node& file, const WrittenType& written, const Units& units, double a) {
  Node group = file.open(group_of(written.type));
  group.set("NumberOfParticles", static_cast<std::int64_t>(written.index.total()));
  group.set("TotalNumberOfParticles", static_cast<std::int64_t>(written.index.total()));
  group.set("NumberOfFields", static_cast<int>(written.fields.size()));
  for (const FieldInfo& field : written.fields) {
    Node dataset = group.open(field.name);
    field.describe(dataset, units, a);
  }
  file.add_link(fmt::format("{}Particles", type_names.at(written.type)), '/' + group_of(written.type));
}

}  // namespace

struct SnapshotWriter::Contents {
  Census census;
  CellGrid grid;
  std::vector<WrittenType> types;
};

SnapshotSettings SnapshotSettings::read(Parameters& parameters, const Units& internal) {
  const fs::path folder = parameters.text("Snapshots:subdir", ".");
  return {.stem = (folder / parameters.text("Snapshots:basename")).lexically_normal(),
          .units = read_units(parameters, "Snapshots", internal),
          .gzip = parameters.integer("Snapshots:compression", {0, 9}, 0)};
}

fs::path SnapshotSettings::path(const std::string& label) const {
  return fmt::format("{}_{}.hdf5", stem.string(), label);
}

SnapshotWriter::SnapshotWriter(SnapshotSettings settings, RunInfo run, const InitialSettings& initial,
                               const comm::World& world)
    : settings_(std::move(settings)), run_(std::move(run)), world_(world) {
  world.together([&] {
    if (world.rank() != 0) return;
    const fs::path probe = temporary_name(settings_.path("0000"));
    std::error_code fault;
    if (probe.has_parent_path()) fs::create_directories(probe.parent_path(), fault);
    if (fault)
      throw InputError("Cannot make the folder {}: {}.", probe.parent_path().string(), fault.message());
    TextFile(probe).append("\n");
    fs::remove(probe);

    if (const Node source = Node::read_file(initial.file); source.has(initial.metadata_group)) {
      metadata_name_ = initial.metadata_group;
      metadata_ = Node::memory_file(probe.string() + ".metadata");
      metadata_.add_copy(metadata_name_, source.open(metadata_name_));
    }
  });
}

void SnapshotWriter::write(const Frame& frame, const std::string& label) const {
  const fs::path path = settings_.path(label);
  const fs::path partial = temporary_name(path);
  try {
    const Contents contents = write_particles(frame, partial);
    if (world_.rank() != 0) return;
    describe(contents, partial);
    fs::rename(partial, path);
  } catch (...) {
    std::error_code ignored;
    fs::remove(partial, ignored);
    throw;
  }
}

SnapshotWriter::Contents SnapshotWriter::write_particles(const Frame& frame, const fs::path& path) const {
  const Totals totals = add_up(frame, run_, world_);
  const CellGrid grid(run_.domain.size, totals.counts[gas_type] + totals.counts[dark_type]);
  Contents contents{{frame.time, totals.counts, totals.masses, frame.scale_factor}, grid, {}};

  Node file;
  world_.together([&] { file = Node::create_file(path, world_); });
  const auto write_type = [&]<class Particle>(std::size_t type, const std::vector<Field<Particle>>& fields) {
    if (totals.counts.at(type) == 0) return;
    ParticleWriter<Particle> writer(frame, run_.domain, grid, world_);
    Node group = file.add_group(group_of(type));
    writer.write(group, fields, run_.units, settings_.units, settings_.gzip);
    contents.types.push_back({type, std::move(writer).finish(), {}});
    for (const Field<Particle>& field : fields) contents.types.back().fields.push_back(field.info);
  };
  write_type(gas_type, gas_fields(run_));
  write_type(dark_type, dark_fields(run_));
  file.close();
  world_.together([] {});  // No rank gets past here unless all have written and closed their share.
  return contents;
}

void SnapshotWriter::describe(const Contents& contents, const fs::path& path) const {
  const Units& units = settings_.units;
  Node file = Node::update_file(path);
  write_snapshot_header(file, run_, units, contents.census);
  write_cells(file.add_group("Cells"), contents.grid, contents.types,
              run_.units.to(units, dimensions::length));
  for (const WrittenType& written : contents.types)
    describe_type(file, written, units, contents.census.scale_factor);

  // A snapshot that served as initial conditions may name one of the format's own groups.
  if (!metadata_name_.empty() && !file.has(metadata_name_)) {
    file.add_copy(metadata_name_, metadata_.open(metadata_name_));
  }
  file.close();
}

}  // namespace starling::io
