#include <algorithm>
#include <string>
#include <vector>

#include "engine/saved_state.hpp"

// The particles of a checkpoint: tables of named columns, whose rows follow the cells. The names and the
// types are the format, whatever becomes of the structs.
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

struct GasTable {
  static constexpr const char* name = "Gas";
  static std::uint64_t size(const SavedCell& cell) { return cell.gas; }
  static auto& rows(Cell& cell) { return cell.particles.gas; }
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
  static std::uint64_t size(const SavedCell& cell) { return cell.dark; }
  static auto& rows(Cell& cell) { return cell.particles.dark; }
  static void list_fields(const auto& visit) {
    list_body_fields(visit);
    visit("Types", std::uint8_t{}, &Body::type);
  }
};

struct MeshTable {
  static constexpr const char* name = "Mesh";
  static std::uint64_t size(const SavedCell& cell) { return cell.gas + cell.dark; }
  static auto& rows(Cell& cell) { return cell.held_mesh; }
  static void list_fields(const auto& visit) {
    visit("Accelerations", Vec3f{}, &mesh::Field::acceleration);
    visit("Potentials", float{}, &mesh::Field::potential);
  }
};

struct OrderTable {
  static constexpr const char* name = "Tree";
  static std::uint64_t size(const SavedCell& cell) {
    return cell.gas > 0 && cell.dark > 0 ? cell.gas + cell.dark : 0;
  }
  static auto& rows(Cell& cell) { return cell.order; }
  static void list_fields(const auto& visit) { visit("Order", std::uint32_t{}, std::identity()); }
};

void for_each_table(const Physics& physics, const auto& visit) {
  if (physics.hydro) visit(GasTable());
  if (physics.has_field()) visit(CollisionlessTable());
  if (physics.has_mesh()) visit(MeshTable());
  if (physics.gravity) visit(OrderTable());
}

/// Consecutive cells of this rank, and their rows in one table.
struct Stretch {
  CellId begin = 0, end = 0;
  io::hdf5::Rows rows;
};

struct Share {
  std::vector<Stretch> stretches;
  std::uint64_t total = 0;  ///< The rows of all ranks.
};

Share share_of(const Atlas& atlas, const SavedState& saved, std::uint64_t (*size)(const SavedCell&)) {
  Share share;
  auto& [stretches, total] = share;
  for (const SavedCell& cell : saved.cells) {
    if (atlas.is_own(cell.id)) {
      if (stretches.empty() || stretches.back().end != cell.id || stretches.back().rows.count >= rows_at_once)
        stretches.push_back({cell.id, cell.id, {total, 0}});
      ++stretches.back().end;
      stretches.back().rows.count += size(cell);
    }
    total += size(cell);
  }
  return share;
}

template <class Table>
std::string column_name(const char* field) {
  return std::string(Table::name) + '/' + field;
}

}  // namespace

void write_particles(const Rank& rank, const SavedState& saved, io::CheckpointWriter& file) {
  for_each_table(rank.physics, [&]<class Table>(Table) {
    const Share share = share_of(rank.atlas, saved, Table::size);
    Table::list_fields([&]<class Stored>(const char* name, Stored, auto) {
      file.add<Stored>(column_name<Table>(name), share.total);
    });
    for (const Stretch& stretch : share.stretches) {
      Table::list_fields([&]<class Stored>(const char* name, Stored, auto field) {
        std::vector<Stored> values(stretch.rows.count);
        auto value = values.begin();
        for (CellId id = stretch.begin; id < stretch.end; ++id) {
          for (const auto& row : Table::rows(rank.cell(id))) *value++ = Stored(std::invoke(field, row));
        }
        file.write(column_name<Table>(name), stretch.rows.first, values);
      });
    }
  });
}

void read_particles(const Rank& rank, const SavedState& saved, io::CheckpointReader& file) {
  const auto read_table = [&]<class Table>(Table) {
    Table::list_fields([&](const char* name, auto, auto) { file.expect(column_name<Table>(name)); });
    for (const Stretch& stretch : share_of(rank.atlas, saved, Table::size).stretches) {
      for (CellId id = stretch.begin; id < stretch.end; ++id)
        Table::rows(rank.cell(id)).resize(Table::size(saved.cells[id]));
      Table::list_fields([&]<class Stored>(const char* name, Stored, auto field) {
        std::vector<Stored> values;
        file.read(column_name<Table>(name), stretch.rows, values);
        auto value = values.begin();
        for (CellId id = stretch.begin; id < stretch.end; ++id) {
          for (auto& row : Table::rows(rank.cell(id))) {
            auto& target = std::invoke(field, row);
            target = std::remove_reference_t<decltype(target)>(*value++);
          }
        }
      });
    }
  };
  rank.world.together([&] { for_each_table(rank.physics, read_table); });
  file.verify(rank.world);
}

}  // namespace starling::engine
