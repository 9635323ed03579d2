#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <ranges>
#include <span>
#include <string>

#include "domain/saved_state.hpp"
#include "io/files/row_router.hpp"
#include "module/step_plan.hpp"

// The cells of a checkpoint and their particles: tables of named columns, whose rows follow the tree. The
// names and the types are the format, whatever becomes of the structs.
namespace starling::engine {
namespace {

/// The rows that a rank reads at once, and that it writes at once: a megabyte of a column of floats.
constexpr std::uint64_t rows_at_once = 1 << 16, rows_in_a_write = 1 << 18;

/// A cell on its way to the file or from it.
struct SavedCell {
  Cell* cell = nullptr;
  std::array<std::uint32_t, species_count> counts{};

  [[nodiscard]] std::uint32_t size() const { return std::reduce(counts.begin(), counts.end()); }
};

template <class Row>
std::span<Row> sized(std::vector<Row>& rows, std::uint64_t size) {
  rows.resize(size);
  return rows;
}

/// In each table, `visit(name, stored, field)` gets a value of the column's type, and what finds the field in
/// a row.
struct CellTable {
  static constexpr const char* name = "Cells";
  static std::uint64_t size(const SavedCell& /*cell*/) { return 1; }
  static std::span<SavedCell> rows(SavedCell& cell) { return {&cell, 1}; }
  bool has_stellar;

  void list_fields(const auto& visit) const {
    const Particles none;
    const auto count = [&]<class Particle>(const Table<Particle>&) {
      if (Particle::species == Stellar::species && !has_stellar) return;
      visit(std::string(Particle::species_name) + "Counts", std::uint32_t{},
            [](SavedCell& row) -> auto& { return row.counts[Particle::species]; });
    };
    for_each_species(count, none);
    visit("MeasuredTicks", std::int64_t{}, [](auto& row) -> auto& { return row.cell->measured.tick; });
    visit("MeasuredDrifts", double{}, [](auto& row) -> auto& { return row.cell->measured.since_rebuild; });
    visit("Lows", Vec3d{}, [](auto& row) -> auto& { return row.cell->region.box.low; });
    visit("Highs", Vec3d{}, [](auto& row) -> auto& { return row.cell->region.box.high; });
    visit("Depths", std::int32_t{}, [](auto& row) -> auto& { return row.cell->region.depth; });
  }
};

template <class Particle>
struct SpeciesTable {
  struct Row {
    Particle& record;
    std::span<float> columns;
  };

  static constexpr const char* name = Particle::species_name;
  const Schema& schema;

  static std::uint64_t size(const SavedCell& cell) { return cell.counts[Particle::species]; }

  auto rows(SavedCell& saved) const {
    auto& table = std::get<Particle::species>(saved.cell->particles.species);
    table.reshape(size(saved), schema.width(Particle::species));
    return std::views::iota(std::size_t{0}, table.size()) |
           std::views::transform([&table](std::size_t i) { return Row{table[i], table.row(i)}; });
  }

  void list_fields(const auto& visit) const {
    Particle::list_members([&](const char* member_name, auto stored, auto member) {
      visit(member_name, stored, [member](Row row) -> auto& { return row.record.*member; });
    });
    for (const Schema::Entry& field : schema.fields()) {
      if (!field.has_column() || !field.species[Particle::species]) continue;
      for (std::size_t k = 0; k < field.width(); ++k) {
        visit("Added" + field.name + (k > 0 ? "_" + std::to_string(k) : ""), float{},
              [place = field.place[Particle::species] + k](Row row) -> auto& { return row.columns[place]; });
      }
    }
  }
};

struct MeshTable {
  static constexpr const char* name = "Mesh";
  static std::uint64_t size(const SavedCell& cell) { return cell.size(); }
  static auto rows(SavedCell& saved) { return sized(saved.cell->held_mesh, size(saved)); }
  static void list_fields(const auto& visit) {
    visit("Accelerations", Vec3f{}, &AccelerationAndPotential::acceleration);
    visit("Potentials", float{}, &AccelerationAndPotential::potential);
  }
};

struct OrderTable {
  static constexpr const char* name = "Tree";
  static std::uint64_t size(const SavedCell& cell) {
    return std::ranges::max(cell.counts) < cell.size() ? cell.size() : 0;
  }
  static auto rows(SavedCell& saved) { return sized(saved.cell->order, size(saved)); }
  static void list_fields(const auto& visit) { visit("Order", std::uint32_t{}, std::identity()); }
};

void for_each_particle_table(const PhysicsSettings& physics, const auto& visit) {
  const Schema& schema = physics.plan->schema;
  if (physics.hydro) visit(SpeciesTable<GasParticle>{schema});
  if (physics.has_field() || physics.plan->may_edit()) visit(SpeciesTable<Body>{schema});
  if (schema.has_stellar()) visit(SpeciesTable<Stellar>{schema});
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

template <class Saved>
std::string column_name(const std::string& field) {
  return std::string(Saved::name) + '/' + field;
}

/// Those of this rank's rows that are written in one round.
struct Round {
  struct Part {
    SavedCell* cell;
    std::uint64_t skipped, count;
  };

  std::vector<std::uint64_t> firsts;  ///< The row at which each rank's write starts, and then the total.
  std::vector<Part> parts;
  std::vector<io::hdf5::Rows> rows;
  std::uint64_t count = 0;

  /// Each rank has written `done` rows of its stretch between the `cuts`.
  Round(const Share& share, const std::vector<std::uint64_t>& cuts, std::uint64_t done,
        std::uint64_t (*size)(const SavedCell&))
      : firsts(cuts) {
    for (std::size_t rank = 0; rank + 1 < cuts.size(); ++rank)
      firsts[rank] = std::min(cuts[rank] + done, cuts[rank + 1]);
    for (const Stretch& stretch : share.stretches) {
      for (std::uint64_t begin = stretch.rows.first; SavedCell & cell : stretch.cells) {
        const std::uint64_t end = begin + size(cell);
        for (auto rank = std::ranges::upper_bound(cuts, begin) - cuts.begin() - 1; cuts[rank] < end; ++rank) {
          const std::uint64_t from = std::max(begin, firsts[rank]);
          const std::uint64_t to = std::min({end, firsts[rank] + rows_in_a_write, cuts[rank + 1]});
          if (from < to) add({&cell, from - begin, to - from}, from);
        }
        begin = end;
      }
    }
  }

  void add(const Part& part, std::uint64_t first) {
    parts.push_back(part);
    if (rows.empty() || rows.back().first + rows.back().count != first) rows.push_back({first, 0});
    rows.back().count += part.count;
    count += part.count;
  }
};

struct ColumnBuffer {
  std::string name;
  std::size_t row_bytes;
  Untouched<std::byte> values{};
};

/// A cell stays in the cache while one column after another is taken from it.
template <class Saved>
void fill_columns(const Saved& table, const Round& round, std::vector<ColumnBuffer>& columns) {
  for (ColumnBuffer& column : columns) column.values.resize(round.count * column.row_bytes);
  for (std::uint64_t place = 0; const Round::Part& part : round.parts) {
    auto rows = table.rows(*part.cell);
    auto column = columns.begin();
    table.list_fields([&]<class Stored>(const auto& /*name*/, Stored, auto field) {
      std::byte* const values = &(column++)->values[place * sizeof(Stored)];
      for (std::uint64_t i = 0; i < part.count; ++i) {
        const auto value = Stored(std::invoke(field, rows[part.skipped + i]));
        std::memcpy(values + i * sizeof value, &value, sizeof value);
      }
    });
    place += part.count;
  }
}

template <class Saved>
void write_table(const Saved& table, const comm::World& world, Runs& runs, io::CheckpointWriter& file) {
  const Share share = share_of(world, runs, Saved::size);
  const std::vector<std::uint64_t> cuts = io::cuts_among(world.size(), {0, share.total});
  std::vector<ColumnBuffer> columns;
  table.list_fields([&]<class Stored>(const std::string& name, Stored sample, auto) {
    columns.push_back({column_name<Saved>(name), sizeof sample});
    file.add(columns.back().name, io::hdf5::element_of(sample), cuts);
  });
  std::uint64_t longest = 0;
  for (int rank = 0; rank < world.size(); ++rank) longest = std::max(longest, cuts[rank + 1] - cuts[rank]);
  for (std::uint64_t done = 0; done < longest; done += rows_in_a_write) {
    const Round round(share, cuts, done, Saved::size);
    io::RowRouter router(round.rows, round.firsts, world);
    fill_columns(table, round, columns);
    for (const ColumnBuffer& column : columns) {
      router.route(column.values, column.row_bytes,
                   [&](io::hdf5::Rows rows, const void* values) { file.write(column.name, rows, values); });
    }
    file.start_flushing();
  }
}

template <class Saved>
void read_table(const Saved& table, const comm::World& world, Runs& runs, io::CheckpointReader& file) {
  const Share share = share_of(world, runs, Saved::size);
  table.list_fields([&](const std::string& name, auto, auto) { file.expect(column_name<Saved>(name)); });
  world.together([&] {
    for (const Stretch& stretch : share.stretches) {
      table.list_fields([&]<class Stored>(const std::string& name, Stored, auto field) {
        std::vector<Stored> values;
        file.read(column_name<Saved>(name), stretch.rows, values);
        auto value = values.begin();
        for (SavedCell& cell : stretch.cells) {
          for (auto&& row : table.rows(cell)) {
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
    if (hydro.scheme->evolves_entropy) gas.grad_h = (1 - gas.grad_h) * gas.mass;
    if (hydro.mass_weighted) gas.grad_h /= gas.mass;
  }
}

}  // namespace

void write_cells(const Runtime& runtime, const Domain& domain, const StepContext& now,
                 io::CheckpointWriter& file) {
  Runs runs(domain.tree.topology().top_leaves());
  for (const CellId id : domain.tree.own_cells()) {
    Cell& cell = domain.cell(id);
    SavedCell& saved = runs[domain.tree.top_leaf_of(id)].emplace_back(SavedCell{&cell});
    const auto count = [&]<class Particle>(const Table<Particle>& table) {
      saved.counts[Particle::species] = table.size();
    };
    for_each_species(count, cell.particles);
  }
  file("Tree/Cells", share_of(runtime.world, runs, CellTable::size).total);
  const auto write = [&](const auto& table) { write_table(table, runtime.world, runs, file); };
  write(CellTable{now.physics.plan->schema.has_stellar()});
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
  const auto read = [&](const auto& table) { read_table(table, world, runs, file); };
  read(CellTable{now.physics.plan->schema.has_stellar()});
  for_each_particle_table(now.physics, read);
  if (file.version() == 2 && now.physics.hydro) {
    for (const std::unique_ptr<Cell>& cell : cells) migrate_grad_h(*now.physics.hydro, cell->particles.gas());
  }
  return cells;
}

}  // namespace starling::engine
