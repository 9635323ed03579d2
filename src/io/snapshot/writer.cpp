#include "io/snapshot/writer.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.hpp"
#include "comm/watchdog.hpp"
#include "io/files/atomic_file.hpp"
#include "io/snapshot/contents.hpp"
#include "io/snapshot/particles.hpp"
#include "io/snapshot/row_router.hpp"
#include "io/star_kernel.hpp"
#include "io/statistics.hpp"

namespace starling::io {
namespace {

KeySection describe_snapshots() {
  return KeySection{.note = "Units are the internal ones unless they are given here.",
                    .unread = {"lustre_OST_*", "recording_triggers_*"},
                    .restart = Restart::may_change};
}
const Section snapshots_section("Snapshots", describe_snapshots);
const Key compression_key("Snapshots:compression", "0", "The level of gzip", {0, 9});
const Key distributed_key("Snapshots:distributed", "0",
                          "Write [a file for each rank](files.md#distributed-snapshots)");
const Key use_delta_from_edge_key("Snapshots:use_delta_from_edge", "0",
                                  "Keep coordinates away from the far side of the box");
const Key delta_from_edge_key("Snapshots:delta_from_edge", required,
                              "With `use_delta_from_edge`: the distance to keep");

using hdf5::Node;
namespace fs = std::filesystem;

constexpr const char* metadata_file = "metadata of the initial conditions";

/// An earlier try's virtual file would join a mixture of old and new pieces, and it may have had more ranks.
void remove_earlier_try(const fs::path& path, const fs::path& folder) {
  fs::remove(path);
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    const std::string name = file.path().filename().string();
    const bool is_piece = name.ends_with(".hdf5") || name.ends_with(".hdf5.partial");
    if (is_piece && name.starts_with(path.stem().string() + '.')) fs::remove(file);
  }
}

Census census_of(const SnapshotView& view, const Totals& totals, const Selection& selection) {
  Census census{.time = view.time,
                .scale_factor = view.scale_factor,
                .selection = selection.name,
                .fractions = selection.fractions};
  for (const std::size_t type : simulated_types) census.mean_masses.at(type) = totals.mean_mass(type);
  return census;
}

}  // namespace

SnapshotSettings SnapshotSettings::read(Parameters& parameters, const RunInfo& run, const OutputTimes& times,
                                        Warnings& warnings) {
  SnapshotSettings settings;
  settings.selections = read_selections(parameters, run.schema, times, warnings);
  StarKernel::read(parameters, run);
  settings.units = read_units(parameters, "Snapshots", run.units);
  settings.gzip = parameters.integer(compression_key);
  settings.distributed = parameters.flag(distributed_key);
  if (parameters.flag(use_delta_from_edge_key)) {
    const Vec3d& box = run.simulation_box.size;
    settings.edge_gap = parameters.real(delta_from_edge_key, {0, std::min({box.x, box.y, box.z})});
  }
  return settings;
}

std::string read_metadata(const InitialSettings& initial) {
  const Node source = Node::read_file(initial.file);
  if (!source.has(initial.metadata_group)) return {};
  Node copy = Node::memory_file(metadata_file);
  copy.add_copy(initial.metadata_group, source.open(initial.metadata_group));
  return copy.image();
}

SnapshotWriter::SnapshotWriter(SnapshotSettings settings, RunInfo run, std::string metadata_name,
                               const std::string& metadata, const comm::World& world)
    : settings_(std::move(settings)), run_(std::move(run)), world_(world) {
  world.together([&] {
    if (world.rank() != 0) return;
    for (const auto& [name, selection] : settings_.selections) check_writable(selection.path("0000"));
  });
  if (metadata.empty()) return;
  metadata_name_ = std::move(metadata_name);
  world.together([&] { metadata_ = Node::read_image(metadata_file, metadata); });
}

void SnapshotWriter::write(const SnapshotView& view, const Selection& selection,
                           const std::string& label) const {
  const comm::Waiting waiting("the other ranks to write a snapshot");
  if (settings_.distributed) {
    write_pieces(view, selection, selection.path(label));
  } else {
    write_shared(view, selection, selection.path(label));
  }
}

void SnapshotWriter::write_shared(const SnapshotView& view, const Selection& selection,
                                  const fs::path& path) const {
  AtomicFile atomic_file(path);
  world_.together([&] { atomic_file.check_folder(); });
  Node shared;
  world_.together([&] { shared = Node::create_file(atomic_file.path(), world_); });
  const SnapshotContents contents = write_particles(view, selection, shared);
  shared.close();
  world_.together([] {});  // No rank gets past here unless all have written and closed their share.
  if (world_.rank() != 0) {
    atomic_file.release();
    return;
  }

  Node file = Node::update_file(atomic_file.path());
  contents.describe(file, run_, settings_.units);
  add_metadata_and_close(file);
  atomic_file.publish();
}

void SnapshotWriter::write_pieces(const SnapshotView& view, const Selection& selection,
                                  const fs::path& path) const {
  const Piece mine{world_.rank(), world_.size()};
  AtomicFile piece(path.parent_path() / mine.relative_to(path));
  world_.together([&] {
    if (world_.rank() != 0) return;
    AtomicFile(path).check_folder();
    fs::create_directory(piece.path().parent_path());
    remove_earlier_try(path, piece.path().parent_path());
  });
  Node file;
  world_.together([&] { file = Node::create_file(piece.path()); });
  SnapshotContents contents = write_particles(view, selection, file);
  contents.describe(file, run_, settings_.units, mine);
  add_metadata_and_close(file);
  world_.together([&] { piece.publish(); });
  if (world_.rank() != 0) return;

  AtomicFile whole(path);
  Node joined = Node::create_file(whole.path());
  contents.census.is_virtual = true;
  contents.join(joined, path, world_.size());
  contents.describe(joined, run_, settings_.units);
  add_metadata_and_close(joined);
  whole.publish();
}

SnapshotContents SnapshotWriter::write_particles(const SnapshotView& view, const Selection& selection,
                                                 Node& file) const {
  const Totals totals = add_up(view, run_, world_);
  const CellGrid grid(run_.simulation_box, std::reduce(totals.counts.begin(), totals.counts.end()));
  SnapshotContents contents{census_of(view, totals, selection), grid, {}};

  const auto write_type = [&]<class Particle>(std::size_t type, std::vector<OutputField<Particle>> fields) {
    std::erase_if(fields,
                  [&](const OutputField<Particle>& field) { return !selection.has(type, field.info.name); });
    if (totals.counts.at(type) == 0 || fields.empty()) return;
    const Sample sample{type, selection.fractions.at(type), settings_.edge_gap};
    ParticleColumns<Particle> columns(view, sample, fields, run_.simulation_box, grid, world_);
    const CellIndex& index = columns.index();
    if (index.total() == 0) return;

    std::optional<RowRouter> router;
    if (settings_.distributed) router.emplace(index.rows(), index.cuts(world_.size()), world_);
    Node group = file.add_group(group_of(type));
    std::vector<SnapshotContents::Dataset> datasets;
    const auto store = [&]<class T>(const Field& field, const std::vector<T>& values) {
      datasets.push_back({field, hdf5::element_of(T{})});
      const hdf5::Rows all{0, router ? router->size() : index.total()};
      Node dataset = group.add_dataset(field.name, datasets.back().element, all.count, settings_.gzip);
      if (router) {
        const std::vector<std::byte> stretch = router->route(std::as_bytes(std::span(values)), sizeof(T));
        if (all.count > 0) dataset.write({&all, 1}, stretch.data());
      } else {
        dataset.write(index.rows(), values.data());
      }
    };
    columns.for_each(run_.units, settings_.units, store);
    contents.species.push_back({type, std::move(columns).finish(), std::move(datasets)});
  };
  for (const std::size_t type : simulated_types) {
    if (type != gas_type) {
      write_type(type, collisionless_fields(type, run_.schema, view));
    } else if (run_.hydro) {
      write_type(type, gas_fields(*run_.hydro, run_.schema, view));
    }
  }
  return contents;
}

void SnapshotWriter::add_metadata_and_close(Node& file) const {
  // A snapshot that served as initial conditions may name one of the format's own groups.
  if (!metadata_name_.empty() && !file.has(metadata_name_)) {
    file.add_copy(metadata_name_, metadata_.open(metadata_name_));
  }
  file.close();
}

}  // namespace starling::io
