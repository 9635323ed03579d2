#include "engine/stepper.hpp"

#include <algorithm>
#include <utility>

#include "base/sort_unique.hpp"
#include "engine/advance.hpp"
#include "engine/float_range.hpp"
#include "sph/evolve.hpp"

namespace starling::engine {
namespace {

/// All multipoles are made afresh once this share of the particles has been updated.
constexpr double refresh_share = 0.02;

std::vector<CellId> cells_of(std::span<const Report> reports) {
  std::vector<CellId> cells;
  for (const Report& report : reports) cells.push_back(report.cell);
  sort_unique(cells);
  return cells;
}

}  // namespace

Stepper::Stepper(Rank& rank) : rank_(rank), flow_(rank), smooth_(rank, flow_) {
  if (rank.physics.hydro) hydro_.emplace(rank, flow_);
  if (rank.physics.gravity) gravity_.emplace(rank, flow_);
}

void Stepper::save(SavedState& saved) const {
  saved.updates_since_refresh = updates_since_refresh_;
  for (const CellId id : kicked_) saved.cells[id].kicked = true;
}

void Stepper::resume(const SavedState& saved) {
  updates_since_refresh_ = saved.updates_since_refresh;
  for (const SavedCell& cell : saved.cells) {
    if (cell.kicked) kicked_.push_back(cell.id);
  }
  if (!gravity_) return;
  // Only the kicked cells have changed since their multipoles were made, and the next step renews those.
  revisit(rank_, saved, &SavedCell::expanded,
          [&](std::span<const CellId> cells) { gravity_->refresh(cells); });
  has_multipoles_ = true;
}

void Stepper::forget_cells() {
  if (gravity_) gravity_->forget_tree();
  has_multipoles_ = false;
}

void Stepper::forget_predictions() {
  if (gravity_) gravity_->forget_sources();
  for (const std::unique_ptr<Cell>& cell : rank_.cells) {
    if (cell) cell->view = {};
  }
}

void Stepper::prepare() {
  check_extent(rank_);
  if (hydro_) settle_smoothing_lengths();
  check_kernels(rank_);
  if (gravity_ && !rank_.physics.gravity->geometric) estimate_accelerations();
}

void Stepper::settle_smoothing_lengths() {
  const HydroSettings& hydro = *rank_.physics.hydro;
  const auto report_on = [&](CellId id) {
    return Report{.summary = summarise(rank_, rank_.cell(id), rank_.now.before), .cell = id};
  };
  const std::vector<CellId> own = rank_.atlas.own_among(rank_.atlas.all_cells());
  const auto fallback = static_cast<float>(1e-3 * rank_.physics.domain.size.x);
  flow_.begin();
  std::vector<Report> unsettled = finish({.kind = "start", .cost = 100}, own, [&](CellId id) {
    sph::prepare(hydro, rank_.cell(id).particles.gas, fallback);
    rank_.cell(id).headroom = 2;
    return report_on(id);
  });

  while (!unsettled.empty()) {
    flow_.begin();
    hydro_->add_density(cells_of(unsettled));
    unsettled = finish({.kind = "start", .cost = 10, .urgent = true, .reads = {{Field::densities}}},
                       hydro_->active(), [&](CellId id) {
                         Cell& cell = rank_.cell(id);
                         sph::keep_density(hydro.kernel, cell.pass, cell.particles.gas);
                         const bool overflowed = std::exchange(cell.pass, {}).overflowed;
                         return overflowed ? std::optional(report_on(id)) : std::nullopt;
                       });
  }

  flow_.begin();
  finish({.kind = "start", .cost = 30}, own, [&](CellId id) {
    sph::convert_energies(hydro, rank_.physics.starts_from_entropy, rank_.cell(id).particles.gas);
    rank_.cell(id).headroom = Cell::usual_headroom;
    return report_on(id);
  });
}

void Stepper::estimate_accelerations() {
  const std::vector<CellId> all = rank_.atlas.all_cells();
  gravity_->refresh(all);
  flow_.begin();
  gravity_->add(all, gravity::Accuracy(*rank_.physics.gravity, false));
  smooth_.add(all);
  finish({.kind = "start", .cost = 30, .urgent = true, .reads = {{Field::gravity}}},
         rank_.atlas.own_among(all), [&](CellId id) {
           Cell& cell = rank_.cell(id);
           for (std::size_t i = 0; i < cell.particles.size(); ++i)
             cell.particles[i].gravity = cell.field[i].acceleration;
           cell.field = std::vector<gravity::Field>();
           return Report{.summary = summarise(rank_, cell, rank_.now.before), .cell = id};
         });
}

std::vector<Report> Stepper::step(std::span<const CellId> active) {
  if (gravity_) refresh_sources(active);
  std::vector<Report> reports;
  while (!attempt(active, reports)) continue;
  kicked_ = cells_of(reports);
  return reports;
}

void Stepper::refresh_sources(std::span<const CellId> active) {
  const Atlas& atlas = rank_.atlas;
  for (const CellId id : active)
    updates_since_refresh_ += atlas[id].expected_updates(rank_.now.before.active);
  std::vector<CellId> stale = kicked_;
  if (!std::exchange(has_multipoles_, true) || static_cast<double>(updates_since_refresh_) >=
                                                   refresh_share * static_cast<double>(atlas.whole().count)) {
    stale = atlas.all_cells();
  } else {
    stale.insert(stale.end(), active.begin(), active.end());
    sort_unique(stale);
  }
  if (stale.size() == atlas.tree().cells()) updates_since_refresh_ = 0;
  gravity_->refresh(stale);
}

bool Stepper::attempt(std::span<const CellId> active, std::vector<Report>& reports) {
  flow_.begin();
  Dataflow::Stage kick{.kind = "kick",
                       .cost = 40,
                       .urgent = true,
                       .reads = {{Field::gravity}, {Field::forces}, {Field::drifted}, {Field::sources}}};
  std::vector<CellId> touched = rank_.atlas.own_among(active);
  const Halo* callers = nullptr;
  bool overflowed = false;

  if (gravity_) gravity_->add(active, gravity::Accuracy(*rank_.physics.gravity, true));
  smooth_.add(active);
  if (hydro_) {
    // The ranks' verdict travels while the later loops run. Only the kick waits for it.
    const auto overflowed_here = [&] {
      return std::ranges::any_of(hydro_->active(), [&](CellId id) { return rank_.cell(id).pass.overflowed; });
    };
    kick.after = flow_.mailbox().any(hydro_->add_density(active), overflowed_here, overflowed);
    hydro_->add_forces();
  }
  if (hydro_ && rank_.physics.hydro->limiter) {
    callers = &hydro_->reached();
    kick.reads.push_back({Field::wakes, callers});
    touched.insert(touched.end(), callers->own_readers().begin(), callers->own_readers().end());
    sort_unique(touched);
  }

  reports = finish(kick, touched, [&](CellId id) {
    if (overflowed) return discard(rank_, id);
    return advance(rank_, id, callers != nullptr ? callers->sources_of(id) : std::span<const CellId>());
  });
  for (const CellId id : touched) rank_.cell(id).pass.wakes = std::vector<sph::Wake>();
  return !overflowed;
}

std::vector<Report> Stepper::finish(const Dataflow::Stage& stage, std::span<const CellId> cells,
                                    const Reporter& reporter) {
  std::vector<std::optional<Report>> found(cells.size());
  flow_.add(stage, cells, [&](CellId id, tasks::WorkerId) {
    found[std::ranges::lower_bound(cells, id) - cells.begin()] = reporter(id);
  });
  flow_.run();

  std::vector<Report> own;
  for (const std::optional<Report>& report : found) {
    if (report) own.push_back(*report);
  }
  std::vector<Report> all = rank_.world.all_gather(own);
  rank_.atlas.update(all);
  return all;
}

}  // namespace starling::engine
