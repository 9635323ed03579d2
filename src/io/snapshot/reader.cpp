#include "io/snapshot/reader.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include "base/error.hpp"
#include "io/initial/header.hpp"
#include "io/initial/labels.hpp"
#include "io/initial/paths.hpp"

namespace starling::io {
namespace {

using hdf5::Node;

/// The view's cells are so many rows of one group, whatever the ranks.
constexpr std::uint64_t rows_in_a_cell = 4096;

struct StoredCell {
  std::size_t piece, type;
  hdf5::Rows rows;
  std::vector<double> positions{}, velocities{}, masses{}, potentials{};
  std::vector<std::uint64_t> ids{};

  void read(const Node& group) {
    const auto read_field = [&](const std::string& name, std::size_t width, auto& values) {
      const Node dataset = group.open(name);
      dataset.read(rows, values);
      if (values.size() != width * rows.count)
        throw InputError("{} must have {} value(s) for each particle.", dataset.name(), width);
      if (!std::ranges::all_of(values, [](auto x) { return std::isfinite(x); }))
        throw InputError("{} has a value that is not finite. Is a piece of the snapshot missing?",
                         dataset.name());
    };
    read_field("Coordinates", 3, positions);
    read_field(masses_name(group), 1, masses);
    read_field("ParticleIDs", 1, ids);
    if (group.has("Velocities")) read_field("Velocities", 3, velocities);
    if (group.has("Potentials")) read_field("Potentials", 1, potentials);
  }

  void fill(CellOutput& out) const {
    out.gas.clear();
    out.collisionless.assign(rows.count, {});
    for (std::size_t i = 0; BodyOutput & body : out.collisionless) {
      body.position = {positions[3 * i], positions[3 * i + 1], positions[3 * i + 2]};
      if (!velocities.empty())
        body.velocity = {velocities[3 * i], velocities[3 * i + 1], velocities[3 * i + 2]};
      if (!potentials.empty()) body.potential = potentials[i];
      body.mass = masses[i];
      body.id = ids[i++];
      body.type = static_cast<std::uint8_t>(type);
    }
  }
};

Units units_in(const Node& group) {
  Units units;
  for (const BaseUnit& unit : base_units)
    units.*unit.size = group.numbers(std::string(unit.attribute)).front();
  return units;
}

CosmologySettings cosmology_in(const Node& file, const Units& units) {
  const Node group = file.open("Cosmology");
  const auto number = [&](const char* name) { return group.numbers(name).front(); };
  const double to_density = units_in(file.open("InternalCodeUnits")).to(units, dimensions::density);
  return {.h = number("h"),
          .cdm = number("Omega_cdm"),
          .baryons = number("Omega_b"),
          .radiation = number("Omega_r"),
          .lambda = number("Omega_lambda"),
          .w_0 = number("w_0"),
          .w_a = number("w_a"),
          .critical_density = to_density * number("Critical density at redshift zero [internal units]")};
}

}  // namespace

StoredSnapshot::StoredSnapshot(const std::filesystem::path& name) {
  const std::filesystem::path path = find_initial_file(name);
  file = open_initial_file(path);
  if (text_in(file, "Header", "Code") != "SWIFT" || !file.has("Parameters") || file.has("Groups"))
    throw InputError("{} is not a snapshot of Starling's or SWIFT's.", path.string());
  const Node header = file.open("Header");
  if (const auto kind = header.text("OutputType"); kind && kind != "FullVolume")
    throw InputError("{} holds only some of its run's particles: its OutputType is {}.", path.string(),
                     excerpt(*kind));

  run.units = units_in(file.open("Units"));
  const std::vector<double> sides = header.numbers("BoxSize");
  run.simulation_box = {sides.size() == 3 ? Vec3d{sides[0], sides[1], sides[2]} : Vec3d::all(sides[0]),
                        text_in(file, "Parameters", "InitialConditions:periodic") == "1",
                        static_cast<int>(header.number("Dimension").value_or(3))};
  time = header.numbers("Time").front();
  if (number_in(file, "Cosmology", "Cosmological run") == 1) {
    run.cosmology = cosmology_in(file, run.units);
    scale_factor = header.numbers("Scale-factor").front();
  }

  pieces_ = pieces_of(path, header);
  for (const std::filesystem::path& piece : pieces_) {
    const Node one = Node::read_file(piece);
    TypeCounts& in_piece = counts_by_piece_.emplace_back();
    for (const std::size_t type : simulated_types) {
      if (one.has(group_of(type)))
        in_piece.at(type) = one.open(group_of(type)).open("Coordinates").shape().at(0);
      counts.at(type) += in_piece.at(type);
    }
  }
  const std::vector<double> masses =
      header.has_attribute("InitialMassTable") ? header.numbers("InitialMassTable") : std::vector<double>();
  if (masses.size() > dark_type && masses[dark_type] > 0 && counts[dark_type] == 0)
    throw InputError("{} lacks its run's dark matter, which a select-output file has left out.",
                     path.string());
  if (counts == TypeCounts{}) throw InputError("{} has no particles.", path.string());
  if (counts[gas_type] > 0 || number_in(file, "Policy", "hydro") == 1) run.hydro.emplace();
}

SnapshotView StoredSnapshot::read(const comm::World& world) const {
  const auto cells = std::make_shared<std::vector<StoredCell>>();
  for (const std::size_t type : simulated_types) {
    for (std::size_t piece = 0; piece < pieces_.size(); ++piece) {
      const std::uint64_t rows = counts_by_piece_[piece].at(type);
      for (std::uint64_t first = 0; first < rows; first += rows_in_a_cell)
        cells->push_back({piece, type, {first, std::min(rows_in_a_cell, rows - first)}});
    }
  }
  SnapshotView view{.time = time,
                    .cells = {},
                    .fill = [cells](std::uint32_t cell, CellOutput& out) { (*cells)[cell].fill(out); },
                    .scale_factor = scale_factor};
  world.together([&] {
    const std::size_t begin = cells->size() * world.rank() / world.size();
    Node group;
    for (std::size_t i = begin; i < cells->size() * (world.rank() + 1) / world.size(); ++i) {
      StoredCell& cell = (*cells)[i];
      if (i == begin || cell.rows.first == 0)
        group = Node::read_file(pieces_[cell.piece]).open(group_of(cell.type));
      cell.read(group);
      view.cells.push_back(static_cast<std::uint32_t>(i));
    }
  });
  return view;
}

}  // namespace starling::io
