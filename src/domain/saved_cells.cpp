#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <string>

#include "domain/saved_state.hpp"

// The cells of a checkpoint and their particles: tables of named columns, whose rows follow the tree. The
// names and the types are the format, whatever becomes of the structs.
namespace starling::engine {
namespace {

/// So many rows stay in the cache while one column after another is taken from them.
constexpr std::uint64_t rows_at_once = 8192;

/// `visit(name, stored, field)` gets a value of the column's type, and what finds the field in a row.
void list_body_fields(const auto& visit) {
  visit("ParticleIDs", std::uint64_t{}, &Body::id);
  visit("Coordinates", Vec3d{}, &Body::position);
  visit("Velocities", Vec3f{}, &Body::velocity);
  visit("Masses", float{}, &Body::mass);
  visit("GravityAccelerations", Vec3f{}, &Body::gravity);
  visit("Potentials", float{}, &Body::potential);
  visit("TimeBins", std::uint8_t{}, &Body::bin);
}

/// A cell on its way to the file or from it.
struct SavedCell {
  Cell* cell = nullptr;
  std::uint32_t gas = 0, collisionless = 0;
};

template <class Row>
std::span<Row> sized(std::vector<Row>& rows, std::uint64_t size) {
  rows.resize(size);
  return rows;
}

struct CellTable {
  static constexpr const char* name = "Cells";
  static std::uint64_t size(const SavedCell& /*cell*/) { return 1; }
  static std::span<SavedCell> rows(SavedCell& cell) { return {&cell, 1}; }

  static void list_fields(const auto& visit) {
    visit("GasCounts", std::uint32_t{}, &SavedCell::gas);
    visit("CollisionlessCounts", std::uint32_t{}, &SavedCell::collisionless);
    visit("MeasuredTicks", std::int64_t{}, [](auto& row) -> auto& { return row.cell->measured.tick; });
    visit("MeasuredDrifts", double{}, [](auto& row) -> auto& { return row.cell->measured.since_rebuild; });
    visit("Lows", Vec3d{}, [](auto& row) -> auto& { return row.cell->region.box.low; });
    visit("Highs", Vec3d{}, [](auto& row) -> auto& { return row.cell->region.box.high; });
    visit("Depths", std::int32_t{}, [](auto& row) -> auto& { return row.cell->region.depth; });
  }
};

struct GasTable {
  static constexpr const char* name = "Gas";
  static std::uint64_t size(const SavedCell& cell) { return cell.gas; }
  static auto rows(SavedCell& saved) { return sized(saved.cell->particles.gas, size(saved)); }
  static void list_fields(const auto& visit) {
    list_body_fields(visit);
    visit("HydroAccelerations", Vec3f{}, &GasParticle::acceleration);
    visit("SmoothingLengths", float{}, &GasParticle::h);
    visit("SmoothingLengthRates", float{}, &GasParticle::h_rate);
    visit("Energies", float{}, &GasParticle::energy);
    visit("EnergyRates", float{}, &GasParticle::energy_rate);
    visit("Densities", float{}, &GasParticle::density);
    visit("GradHTerms", float{}, &GasParticle::grad_h);
    visit("BalsaraFactors", float{}, &GasParticle::balsara);
    visit("Viscosities", float{}, &GasParticle::viscosity);
    visit("Conductions", float{}, &GasParticle::conduction);
    visit("Divergences", float{}, &GasParticle::divergence);
    visit("DivergenceRates", float{}, &GasParticle::divergence_rate);
    visit("EnergyLaplacians", float{}, &GasParticle::laplacian);
  }
};

struct CollisionlessTable {
  static constexpr const char* name = "Collisionless";
  static std::uint64_t size(const SavedCell& cell) { return cell.collisionless; }
  static auto rows(SavedCell& saved) { return sized(saved.cell->particles.collisionless, size(saved)); }
  static void list_fields(const auto& visit) {
    list_body_fields(visit);
    visit("Types", std::uint8_t{}, &Body::type);
  }
};

struct MeshTable {
  static constexpr const char* name = "Mesh";
  static std::uint64_t size(const SavedCell& cell) { return cell.gas + cell.collisionless; }
  static auto rows(SavedCell& saved) { return sized(saved.cell->held_mesh, size(saved)); }
  static void list_fields(const auto& visit) {
    visit("Accelerations", Vec3f{}, &AccelerationAndPotential::acceleration);
    visit("Potentials", float{}, &AccelerationAndPotential::potential);
  }
};

struct OrderTable {
  static constexpr const char* name = "Tree";
  static std::uint64_t size(const SavedCell& cell) {
    return cell.gas > 0 && cell.collisionless > 0 ? cell.gas + cell.collisionless : 0;
  }
  static auto rows(SavedCell& saved) { return sized(saved.cell->order, size(saved)); }
  static void list_fields(const auto& visit) { visit("Order", std::uint32_t{}, std::identity()); }
};

void for_each_particle_table(const PhysicsSettings& physics, const auto& visit) {
  if (physics.hydro) visit(GasTable());
  if (physics.has_field()) visit(CollisionlessTable());
  if (physics.has_mesh()) visit(MeshTable());
  if (physics.gravity) visit(OrderTable());
}

/// The file's cells in consecutive runs. A run is empty unless it is this rank's.
using Runs = std::vector<std::vector<SavedCell>>;

/// Consecutive cells, and their rows in one table.
struct Stretch {
  std::span<SavedCell> cells;
  io::hdf5::Rows rows;
};

struct Share {
  std::vector<Stretch> stretches;
  std::uint64_t total = 0;  ///< The rows of all ranks.
};

/// Collective.
Share share_of(const comm::World& world, Runs& runs, std::uint64_t (*size)(const SavedCell&)) {
  std::vector<std::uint64_t> sizes(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) {
    for (const SavedCell& cell : runs[i]) sizes[i] += size(cell);
  }
  world.sum(sizes);

  Share share;
  for (std::size_t i = 0; i < runs.size(); share.total += sizes[i++]) {
    std::uint64_t first = share.total;
    for (std::span rest = runs[i]; !rest.empty();) {
      std::uint64_t cells = 0, rows = 0;
      while (cells < rest.size() && rows < rows_at_once) rows += size(rest[cells++]);
      share.stretches.push_back({rest.first(cells), {first, rows}});
      rest = rest.subspan(cells);
      first += rows;
    }
  }
  return share;
}

template <class Table>
std::string column_name(const char* field) {
  return std::string(Table::name) + '/' + field;
}

template <class Table>
void write_table(const comm::World& world, Runs& runs, io::CheckpointWriter& file) {
  const Share share = share_of(world, runs, Table::size);
  Table::list_fields([&]<class Stored>(const char* name, Stored, auto) {
    file.add<Stored>(column_name<Table>(name), share.total);
  });
  for (const Stretch& stretch : share.stretches) {
    Table::list_fields([&]<class Stored>(const char* name, Stored, auto field) {
      std::vector<Stored> values(stretch.rows.count);
      auto value = values.begin();
      for (SavedCell& cell : stretch.cells) {
        for (auto& row : Table::rows(cell)) *value++ = Stored(std::invoke(field, row));
      }
      file.write(column_name<Table>(name), stretch.rows.first, values);
    });
  }
}

template <class Table>
void read_table(const comm::World& world, Runs& runs, io::CheckpointReader& file) {
  const Share share = share_of(world, runs, Table::size);
  Table::list_fields([&](const char* name, auto, auto) { file.expect(column_name<Table>(name)); });
  world.together([&] {
    for (const Stretch& stretch : share.stretches) {
      Table::list_fields([&]<class Stored>(const char* name, Stored, auto field) {
        std::vector<Stored> values;
        file.read(column_name<Table>(name), stretch.rows, values);
        auto value = values.begin();
        for (SavedCell& cell : stretch.cells) {
          for (auto& row : Table::rows(cell)) {
            auto& target = std::invoke(field, row);
            target = std::remove_reference_t<decltype(target)>(*value++);
          }
        }
      });
    }
  });
  file.verify(world);
}

/// Version 2 holds f itself for Gadget-2, and otherwise a mass, whatever h follows from.
void migrate_grad_h(const HydroSettings& hydro, std::span<GasParticle> particles) {
  for (GasParticle& gas : particles) {
    if (hydro.scheme == Scheme::gadget2) gas.grad_h = (1 - gas.grad_h) * gas.mass;
    if (hydro.mass_weighted) gas.grad_h /= gas.mass;
  }
}

}  // namespace

void write_cells(const Runtime& runtime, const Domain& domain, const StepContext& now,
                 io::CheckpointWriter& file) {
  Runs runs(domain.tree.topology().top_leaves());
  for (const CellId id : domain.tree.own_cells()) {
    Cell& cell = domain.cell(id);
    runs[domain.tree.top_leaf_of(id)].push_back(
        {&cell, static_cast<std::uint32_t>(cell.particles.gas.size()),
         static_cast<std::uint32_t>(cell.particles.collisionless.size())});
  }
  file("Tree/Cells", share_of(runtime.world, runs, CellTable::size).total);
  const auto write = [&]<class Table>(Table) { write_table<Table>(runtime.world, runs, file); };
  write(CellTable());
  for_each_particle_table(now.physics, write);
}

std::vector<std::unique_ptr<Cell>> read_cells(const Runtime& runtime, const StepContext& now,
                                              io::CheckpointReader& file) {
  const comm::World& world = runtime.world;
  std::uint64_t count = 0;
  world.together([&] { file("Tree/Cells", count); });

  Runs runs(world.size());
  std::vector<std::unique_ptr<Cell>> cells;
  for (std::uint64_t i = count * world.rank() / world.size(); i < count * (world.rank() + 1) / world.size();
       ++i) {
    runs[world.rank()].push_back({cells.emplace_back(std::make_unique<Cell>()).get()});
  }
  const auto read = [&]<class Table>(Table) { read_table<Table>(world, runs, file); };
  read(CellTable());
  for_each_particle_table(now.physics, read);
  if (file.version() == 2 && now.physics.hydro) {
    for (const std::unique_ptr<Cell>& cell : cells) migrate_grad_h(*now.physics.hydro, cell->particles.gas);
  }
  return cells;
}

}  // namespace starling::engine
