#include "io/snapshot/contents.hpp"

#include <fmt/format.h>

namespace starling::io {
namespace {

using hdf5::Node;

void write_grid(Node& cells, const CellGrid& grid, double scale) {
  Node shape = cells.add_group("Meta-data");
  shape.set("dimension", std::vector{grid.sides().x, grid.sides().y, grid.sides().z});
  shape.set("nr_cells", static_cast<int>(grid.size()));
  shape.set("size", grid.narrowest() * scale);
  std::vector<Vec3d> centres = grid.centres();
  for (Vec3d& centre : centres) centre = centre * scale;
  cells.add_array("Centres", centres);
}

void describe_species(Node& file, const SnapshotContents::Species& species, const Census& census,
                      const Units& units) {
  const std::size_t type = species.type;
  Node group = file.open(group_of(type));
  group.set("NumberOfParticles", static_cast<std::int64_t>(census.in_file.at(type)));
  group.set("TotalNumberOfParticles", static_cast<std::int64_t>(census.counts.at(type)));
  group.set("NumberOfFields", static_cast<int>(species.datasets.size()));
  for (const auto& [field, element] : species.datasets) {
    Node dataset = group.open(field.name);
    describe(field, dataset, units, census.scale_factor);
  }
  file.add_link(fmt::format("{}Particles", type_names.at(type)), '/' + group_of(type));
}

}  // namespace

std::string Piece::name_in(const std::filesystem::path& snapshot) const {
  return fmt::format("{}.{}.hdf5", snapshot.stem().string(), number);
}

void SnapshotContents::describe(Node& file, const RunInfo& run, const Units& units,
                                std::optional<Piece> piece) const {
  const auto [number, count] = piece.value_or(Piece{});
  const double scale = run.units.to(units, dimensions::length);
  Census here = census;
  here.file = number;
  here.files = count;
  here.is_virtual = census.is_virtual && !piece;

  Node cells = file.add_group("Cells");
  write_grid(cells, grid, scale);
  for (const Species& one : species) {
    const std::vector<std::uint64_t> cuts = one.index.cuts(count);
    here.counts.at(one.type) = one.index.total();
    here.in_file.at(one.type) = cuts[number + 1] - cuts[number];
    one.index.write(cells, group_of(one.type), scale, count);
    describe_species(file, one, here, units);
  }
  write_snapshot_header(file, run, units, here);
  if (piece) file.add_link(mark, "/");
}

void SnapshotContents::join(Node& file, const std::filesystem::path& snapshot,
                            const std::filesystem::path& folder, int pieces) const {
  std::vector<std::string> sources(pieces);
  for (int number = 0; number < pieces; ++number)
    sources[number] = folder / Piece{number, pieces}.name_in(snapshot);
  for (const Species& one : species) {
    file.add_group(group_of(one.type));
    const std::vector<std::uint64_t> cuts = one.index.cuts(pieces);
    for (const auto& [field, element] : one.datasets) {
      const std::string name = group_of(one.type) + '/' + field.name;
      file.add_virtual(name, mark + '/' + name, element, sources, cuts);
    }
  }
}

}  // namespace starling::io
