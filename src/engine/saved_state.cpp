#include "engine/saved_state.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "engine/balance.hpp"

namespace starling::engine {
namespace {

using space::Regions;

enum Kind : std::uint8_t { empty, occupied, split };

void list_kinds(const Regions& regions, Regions::Id id, std::vector<std::uint8_t>& kinds) {
  const Regions::Region& region = regions[id];
  kinds.push_back(!region.is_leaf() ? split : region.count > 0 ? occupied : empty);
  if (region.is_leaf()) return;
  list_kinds(regions, region.lower, kinds);
  list_kinds(regions, region.lower + 1, kinds);
}

struct Regrowth {
  const SavedState& saved;
  Regions regions;
  std::size_t next_region = 0, next_cell = 0;

  std::uint64_t grow(Regions::Id id) {
    std::uint64_t count = 0;
    if (const std::uint8_t kind = saved.regions.at(next_region++); kind == occupied) {
      const SavedCell& cell = saved.cells.at(next_cell++);
      count = std::uint64_t{cell.gas} + cell.dark;
    } else if (kind == split) {
      regions.split(id);
      const Regions::Id lower = regions[id].lower;
      count = grow(lower);
      count += grow(lower + 1);
    }
    return regions[id].count = count;
  }
};

void list_fields(auto& saved, auto& file) {
  file("Time/StepsTaken", saved.steps);
  file("Time/Tick", saved.present.tick);
  file("Time/Time", saved.time);
  file("Time/LongestBin", saved.longest);
  file("Tree/SmoothingLengthLimit", saved.h_limit);
  file("Tree/DriftSinceRebuild", saved.present.since_rebuild);
  file("Tree/LostUpdates", saved.lost_updates);
  file("Tree/UpdatesSinceRefresh", saved.updates_since_refresh);
  file("Tree/Low", saved.root.low);
  file("Tree/High", saved.root.high);
  file("Tree/Regions", saved.regions);
}

/// Calls `visit(name, stored, field)`, where `stored` is of the column's type and `field(cell)` is in a cell.
void list_cell_fields(const auto& visit) {
  visit("Cells/GasCounts", std::uint32_t{}, [](auto& cell) -> auto& { return cell.gas; });
  visit("Cells/CollisionlessCounts", std::uint32_t{}, [](auto& cell) -> auto& { return cell.dark; });
  visit("Cells/Work", std::uint64_t{}, [](auto& cell) -> auto& { return cell.work; });
  visit("Cells/MeasuredTicks", std::int64_t{}, [](auto& cell) -> auto& { return cell.measured.tick; });
  visit("Cells/MeasuredDrifts", double{}, [](auto& cell) -> auto& { return cell.measured.since_rebuild; });
  visit("Cells/ExpandedTicks", std::int64_t{}, [](auto& cell) -> auto& { return cell.expanded.tick; });
  visit("Cells/ExpandedDrifts", double{}, [](auto& cell) -> auto& { return cell.expanded.since_rebuild; });
  visit("Cells/Kicked", std::uint8_t{}, [](auto& cell) -> auto& { return cell.kicked; });
}

}  // namespace

void SavedState::gather_cells(const Rank& rank) {
  std::vector<SavedCell> own;
  for (const CellId id : rank.atlas.own_among(rank.atlas.all_cells())) {
    const Cell& cell = rank.cell(id);
    own.push_back({.id = id,
                   .gas = static_cast<std::uint32_t>(cell.particles.gas.size()),
                   .dark = static_cast<std::uint32_t>(cell.particles.dark.size()),
                   .work = work_of(rank, cell.particles),
                   .measured = cell.measured,
                   .expanded = cell.expanded});
  }
  cells = rank.world.all_gather(own);
  std::ranges::sort(cells, {}, &SavedCell::id);
}

void SavedState::set_regions(const Regions& all) {
  root = all[0].box;
  list_kinds(all, 0, regions);
}

Regions SavedState::make_regions() const {
  Regrowth regrowth{*this, Regions(root)};
  regrowth.grow(0);
  return std::move(regrowth.regions);
}

void SavedState::write(io::CheckpointWriter& file) const {
  list_fields(*this, file);
  list_cell_fields([&]<class Stored>(const char* name, Stored, const auto& field) {
    std::vector<Stored> column(cells.size());
    std::ranges::transform(cells, column.begin(), field);
    file(name, column);
  });
}

SavedState SavedState::read(io::CheckpointReader& file, const comm::World& world) {
  SavedState saved;
  world.together([&] {
    list_fields(saved, file);
    saved.cells.resize(std::ranges::count(saved.regions, occupied));
    list_cell_fields([&]<class Stored>(const char* name, Stored, const auto& field) {
      std::vector<Stored> column;
      file(name, column);
      for (CellId id = 0; id < saved.cells.size(); ++id) field(saved.cells[id]) = column.at(id);
    });
  });
  for (CellId id = 0; id < saved.cells.size(); ++id) saved.cells[id].id = id;
  return saved;
}

void revisit(Rank& rank, const SavedState& saved, Stamp SavedCell::* stamp,
             const std::function<void(std::span<const CellId>)>& work) {
  std::map<time::Tick, std::vector<CellId>> by_tick;
  for (const SavedCell& cell : saved.cells) by_tick[(cell.*stamp).tick].push_back(cell.id);
  for (const auto& [tick, cells] : by_tick) {
    rank.stand_at(saved.cells[cells[0]].*stamp);
    work(cells);
  }
  rank.stand_at(saved.present);
}

}  // namespace starling::engine
