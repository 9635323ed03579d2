#include "io/snapshot/writer.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.hpp"
#include "comm/watchdog.hpp"
#include "io/files/atomic_file.hpp"
#include "io/files/row_router.hpp"
#include "io/files/salt.hpp"
#include "io/snapshot/contents.hpp"
#include "io/snapshot/particles.hpp"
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
const Key most_pieces_key(
    "Snapshots:most_pieces", "256",
    "With `distributed`: the most files in a snapshot. Beyond that, several ranks write each", {1, 1000});
const Key snapshot_stripes_key(
    "Snapshots:stripe_count", "0",
    "The [stripes](cluster.md#file-systems) of a file that ranks share; 0 chooses them from its size",
    {0, 2000});
const Key split_cells_key("Snapshots:split_cells", optional,
                          "Split the crowded cells of the [index](files.md#the-spatial-index). By default, "
                          "only if there are background particles");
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
  if (settings.distributed) settings.most_pieces = parameters.integer(most_pieces_key);
  settings.stripes = parameters.integer(snapshot_stripes_key);
  if (parameters.has(split_cells_key)) settings.splits_cells = parameters.flag(split_cells_key);
  if (parameters.flag(use_delta_from_edge_key)) {
    const Vec3d& box = run.simulation_box.size;
    settings.edge_gap = parameters.real(delta_from_edge_key, {0, std::min({box.x, box.y, box.z})});
  }
  return settings;
}

std::string read_metadata(const InitialSettings& initial) {
  const Node source = initial.open(initial.file);
  if (!source.has(initial.metadata_group)) return {};
  Node copy = Node::memory_file(metadata_file);
  copy.add_copy(initial.metadata_group, source.open(initial.metadata_group));
  return copy.image();
}

SnapshotWriter::SnapshotWriter(SnapshotSettings settings, RunInfo run, std::string metadata_name,
                               const std::string& metadata, const comm::World& world,
                               tasks::Scheduler& scheduler)
    : settings_(std::move(settings)),
      run_(std::move(run)),
      world_(world),
      scheduler_(scheduler),
      pieces_(settings_.distributed ? std::min(world.size(), settings_.most_pieces) : 1),
      writers_(pieces_ == 1 ? world : world.split(piece_of(world.rank()))) {
  if (metadata.empty()) return;
  metadata_name_ = std::move(metadata_name);
  world.together([&] { metadata_ = Node::read_image(metadata_file, metadata); });
}

int SnapshotWriter::piece_of(int rank) const {
  return static_cast<int>(std::int64_t{rank} * pieces_ / world_.size());
}

std::vector<std::uint64_t> SnapshotWriter::cuts_by_rank(const std::vector<std::uint64_t>& by_piece) const {
  std::vector<int> writers(pieces_);
  for (int rank = 0; rank < world_.size(); ++rank) ++writers[piece_of(rank)];
  std::vector<std::uint64_t> cuts{0};
  for (int piece = 0; piece < pieces_; ++piece) {
    const std::vector within =
        cuts_among(writers[piece], {by_piece[piece], by_piece[piece + 1] - by_piece[piece]});
    cuts.insert(cuts.end(), within.begin() + 1, within.end());
  }
  return cuts;
}

// A file's ranks write the particles, and then the first alone adds the many small things that describe them.
void SnapshotWriter::write(const SnapshotView& view, const Selection& selection, const fs::path& path) const {
  const comm::Waiting waiting("the other ranks to write a snapshot");
  std::optional<Piece> piece;
  if (settings_.distributed) piece = {piece_of(world_.rank()), pieces_};
  const fs::path folder = fs::path(path).replace_extension();
  AtomicFile target(piece ? folder / piece->name_in(path) : path);
  world_.together([&] {
    if (!piece) return target.check_folder();
    if (world_.rank() != 0) return;
    AtomicFile(path).check_folder();
    fs::create_directory(folder);
    remove_earlier_try(path, folder);
  });

  constexpr double bytes_per_particle = 80;
  const Totals totals = add_up(view, run_, world_, scheduler_, Parts::none());
  const double bytes = bytes_per_particle * std::reduce(totals.counts.begin(), totals.counts.end(), 0.0);
  const int stripes = stripes_for(settings_.stripes, bytes / pieces_, writers_.size());
  Node file;
  world_.together([&] { file = Node::create_file(target.path(), writers_, hdf5::Layout::oldest, stripes); });
  SnapshotContents contents = write_particles(view, totals, selection, file, target.path());
  if (piece) contents.mark = fmt::format("Code/Snapshot-{:016x}", draw_salt(world_));
  file.close();
  world_.together([] {});  // No rank gets past here unless all have written and closed their share.
  if (writers_.rank() == 0) {
    file = Node::update_file(target.path());
    contents.describe(file, run_, settings_.units, piece);
    add_metadata_and_close(file);
    target.publish();
  } else {
    target.release();
  }
  if (!piece) return;
  world_.together([] {});
  if (world_.rank() == 0) write_virtual_files(contents, path);
}

// One lies among the pieces, as SWIFT's does, and one where a single file would.
void SnapshotWriter::write_virtual_files(SnapshotContents contents, const fs::path& path) const {
  contents.census.is_virtual = true;
  const fs::path inner = path.parent_path() / path.stem() / path.filename();
  for (const auto& [place, folder] : {std::pair{inner, fs::path()}, {path, path.stem()}}) {
    AtomicFile whole(place);
    Node joined = Node::create_file(whole.path());
    contents.join(joined, path, folder, pieces_);
    contents.describe(joined, run_, settings_.units);
    add_metadata_and_close(joined);
    whole.publish();
  }
}

SnapshotContents SnapshotWriter::write_particles(const SnapshotView& view, const Totals& totals,
                                                 const Selection& selection, Node& file,
                                                 const fs::path& path) const {
  const std::uint64_t particles = std::reduce(totals.counts.begin(), totals.counts.end());
  SnapshotContents contents{census_of(view, totals, selection), {run_.simulation_box, particles}, {}};
  CellGrid& grid = contents.grid;
  if (settings_.splits_cells.value_or(totals.counts[background_type] > 0))
    grid.split_crowded(view, world_, scheduler_);

  const auto write_type = [&]<class Particle>(std::size_t type, std::vector<OutputField<Particle>> fields) {
    std::erase_if(fields,
                  [&](const OutputField<Particle>& field) { return !selection.has(type, field.info.name); });
    if (totals.counts.at(type) == 0 || fields.empty()) return;
    const Sample sample{type, selection.fractions.at(type), settings_.edge_gap};
    ParticleColumns<Particle> columns(view, sample, fields, run_.simulation_box, grid, world_, scheduler_);
    const CellIndex& index = columns.index();
    if (index.total() == 0) return;

    const std::vector<std::uint64_t> by_piece = index.cuts(pieces_);
    const int piece = piece_of(world_.rank());
    RowRouter router(index.rows(), cuts_by_rank(by_piece), world_);
    const std::uint64_t rows = by_piece[piece + 1] - by_piece[piece];
    Node group = file.add_group(group_of(type));
    std::vector<SnapshotContents::Dataset> datasets;
    const auto store = [&]<class Values>(const Field& field, const Values& values) {
      const hdf5::Element element = hdf5::element_of(typename Values::value_type{});
      datasets.push_back({field, element});
      Node dataset = group.add_dataset(field.name, element, rows, settings_.gzip);
      router.route(std::as_bytes(std::span(values)), element.bytes(),
                   [&](hdf5::Rows some, const void* routed) {
                     if (rows > 0) dataset.write({some.first - by_piece[piece], some.count}, routed);
                     start_flushing(path);
                   });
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
