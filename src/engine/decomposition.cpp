#include "engine/decomposition.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <optional>
#include <utility>

#include "engine/blocks.hpp"
#include "engine/cell_maker.hpp"
#include "engine/migration.hpp"
#include "numa/release.hpp"
#include "space/periodic.hpp"

namespace starling::engine {
namespace {

using space::Regions;

/// The price of a rebuild for each particle, in updates. With gravity an update is dearer, but suffers less
/// from stale cells.
constexpr double rebuild_price = 0.3;

/// The bins below it hold so few particles that their steps could not keep many cores busy. Collective.
Bin lowest_calm_bin(const Rank& rank) {
  constexpr double restless_share = 0.04;
  const std::array counts = count_by_bin(rank);
  auto room = static_cast<std::uint64_t>(restless_share * static_cast<double>(rank.atlas.whole().count));
  Bin bin = 0;
  while (counts[bin] <= room) room -= counts[bin++];
  return bin;
}

std::vector<numa::Piece> particles_by_home(const Rank& rank) {
  std::vector<numa::Piece> pieces;
  for (const CellId id : rank.atlas.own_cells()) {
    const float home = rank.atlas.home(id);
    const auto add = [&](const auto& particles) {
      pieces.push_back({std::as_bytes(std::span(particles)), home, home});
    };
    for_each_species(add, rank.cell(id).particles);
  }
  return pieces;
}

}  // namespace

template <class Holding>
bool Decomposition::deal(std::vector<Holding>& holdings, bool review) {
  if (rank_.world.size() == 1) return false;
  bool moved = false;
  if (review || balancer_.is_lopsided(rank_, regions_)) {
    std::vector<Load> loads;
    for (const Regions::Id id : regions_.occupied_leaves()) loads.push_back(holdings[id].load);
    moved = balancer_.review(rank_, sum_loads(rank_.world, std::move(loads)), regions_);
  }
  migrate(rank_, regions_, holdings);
  return moved;
}

Decomposition::Decomposition(Rank& rank, Cut cut, Particles particles)
    : rank_(rank), regions_(space::box_of(rank.physics.domain)), balancer_(cut) {
  Buckets buckets = scatter(rank, std::move(particles), regions_);
  deal(buckets, true);
  make_cells(std::move(buckets), 0, false);
  numa::release_freed_memory();
}

Decomposition::Decomposition(Rank& rank, Cut cut, const SavedState& saved, io::CheckpointReader& file)
    : rank_(rank), regions_(saved.root), balancer_(cut), lost_updates_(saved.lost_updates) {
  Crates crates(1);
  std::vector<std::unique_ptr<Cell>> cells = read_cells(rank, file);
  std::ranges::sort(cells, {}, [](const std::unique_ptr<Cell>& cell) { return cell->measured.tick; });
  for (std::optional<time::Tick> last; std::unique_ptr<Cell> & cell : cells) {
    // A cell's particles have not changed since it was measured.
    if (std::exchange(last, cell->measured.tick) != cell->measured.tick) rank.stand_at(cell->measured);
    cell->work = modelled_work(rank.physics, cell->particles.gas.size(), cell->particles.dark.size());
    const Summary summary = summarise(rank, *cell, rank.now.after);
    crates[0].add({std::move(cell), summary});
  }
  rank.stand_at(saved.present);
  resort(rank, regions_, crates);
  deal(crates, true);
  move_in(std::move(crates));
}

void Decomposition::save(SavedState& saved) const {
  saved.lost_updates = lost_updates_;
  saved.root = regions_[0].box;
}

bool Decomposition::rebuild_pays() {
  // One runaway particle could otherwise stretch its cell over any number of periodic images.
  const Domain& domain = rank_.physics.domain;
  const Summary& whole = rank_.atlas.whole();
  const double widest_spread = whole.box.velocity.longest_side() * rank_.now.since_rebuild;
  if (domain.periodic && widest_spread > space::box_of(domain).longest_side()) return true;

  lost_updates_ += whole.due.loss;
  return lost_updates_ > rebuild_price * static_cast<double>(whole.count);
}

bool Decomposition::has_restless_cell() const {
  const Bin calm = lowest_calm_bin(rank_);
  const std::span<const CellId> own = rank_.atlas.own_cells();
  const std::vector found = rank_.scheduler.tally<std::uint64_t>(
      {.kind = "plan", .cost = 100}, own.size(), [&](std::size_t i, std::uint64_t& restless) {
        const auto& in_bin = rank_.cell(own[i]).in_bin;
        restless += std::reduce(in_bin.begin(), in_bin.begin() + calm) > restless_capacity ? 1 : 0;
      });
  std::uint64_t cells = std::reduce(found.begin(), found.end());
  rank_.world.sum({&cells, 1});
  return cells > 0;
}

bool Decomposition::rebuild() {
  const bool review = balancer_.review_pays();
  const Bin calm = rank_.now.tick == 0 ? 0 : lowest_calm_bin(rank_);
  // A sweep without gravity takes so little memory that a rebuild, which needs larger pieces, would add to
  // it.
  const bool releases =
      !rank_.physics.gravity && rank_.sweeps(rank_.atlas.whole().count / rank_.world.size());
  Buckets buckets;
  buckets.reserve(regions_.size());
  for (Crate& crate : pack_up()) {
    Bucket& bucket = buckets.emplace_back();
    bucket.load = crate.load;
    bucket.cells = std::move(crate);
  }
  if (releases) numa::release_freed_memory();
  resort(rank_, regions_, buckets);
  // A root that has grown starts with every block on one rank.
  const bool moved = deal(buckets, review || regions_[0].box.high != rank_.root.high);
  make_cells(std::move(buckets), calm, releases);
  return moved;
}

bool Decomposition::rebalance() {
  Crates crates = pack_up();
  resort(rank_, regions_, crates);
  const bool moved = deal(crates, true);
  move_in(std::move(crates));
  return moved;
}

Crates Decomposition::pack_up() {
  const Atlas& atlas = rank_.atlas;
  const std::vector<Regions::Id> blocks = regions_.occupied_leaves();
  Crates crates(regions_.size());
  rank_.scheduler.for_each({.kind = "rebuild", .cost = 5e3}, blocks.size(),
                           [&](std::size_t i, tasks::WorkerId) {
                             const auto block = static_cast<BlockId>(i);
                             for (const CellId id : atlas.cells_in(block)) {
                               if (rank_.physics.gravity) rank_.forest.sources(id) = {};
                               std::unique_ptr<Cell> cell = std::move(rank_.cells[id]);
                               if (!atlas.is_own(block)) continue;
                               cell->forget_prediction();
                               crates[blocks[block]].add({std::move(cell), atlas[id]});
                             }
                           });
  rank_.cells.clear();
  return crates;
}

void Decomposition::make_cells(Buckets buckets, Bin calm, bool releases) {
  rank_.now.since_rebuild = lost_updates_ = 0;
  Crates crates(regions_.size());
  std::vector<Regions::Id> own = regions_.occupied_leaves();
  std::erase_if(own, [&](Regions::Id id) { return regions_[id].owner != rank_.world.rank(); });
  constexpr std::size_t blocks_per_release = 12;
  std::vector<std::optional<CellMaker>> makers(rank_.scheduler.workers());
  for (std::optional<CellMaker>& maker : makers) maker.emplace(rank_, calm);
  std::atomic<std::size_t> left = own.size();
  rank_.scheduler.for_uneven(
      {.kind = "rebuild", .cost = 200}, sizes_of(own, buckets), [&](std::size_t i, tasks::WorkerId worker) {
        crates[own[i]] = makers[worker]->make(regions_[own[i]], std::move(buckets[own[i]]));
        // New cells seldom take the very places of the old ones.
        if (releases && --left % blocks_per_release == 0) numa::release_freed_memory();
      });
  // Each holds room for a block, which takes the system a while to take back.
  rank_.scheduler.for_each({.kind = "rebuild", .cost = 100e3}, makers.size(),
                           [&](std::size_t i, tasks::WorkerId) { makers[i].reset(); });
  move_in(std::move(crates));
}

void Decomposition::move_in(Crates crates) {
  const std::vector<Regions::Id> regions = regions_.occupied_leaves();
  std::vector<std::uint64_t> counts(regions.size());
  std::ranges::transform(regions, counts.begin(), [&](Regions::Id id) { return crates[id].items.size(); });
  rank_.world.sum(counts);
  std::vector<Atlas::Block> blocks(regions.size());
  for (BlockId id = 0; id < blocks.size(); ++id)
    blocks[id] = {regions_[regions[id]].owner, static_cast<std::uint32_t>(counts[id])};

  rank_.root = regions_[0].box;
  Atlas& atlas = rank_.atlas;
  atlas.reset(regions_.top(), blocks, rank_.world.rank());
  rank_.cells.resize(atlas.tree().nodes());
  rank_.scheduler.for_each(
      {.kind = "rebuild", .cost = 4e3}, blocks.size(), [&](std::size_t index, tasks::WorkerId) {
        const auto block = static_cast<BlockId>(index);
        Crate crate = std::move(crates[regions[block]]);
        if (atlas.is_own(block)) atlas.open(block, crate.sort(regions_[regions[block]]));
        for (std::size_t i = 0; const CellId id : atlas.cells_in(block)) {
          Crate::Item item =
              atlas.is_own(block) ? std::move(crate.items[i++]) : Crate::Item{std::make_unique<Cell>(), {}};
          rank_.cells[id] = std::move(item.cell);
          atlas.set(id, item.summary);
        }
      });
  if (const numa::Memory& memory = rank_.scheduler.memory(); memory.settles())
    memory.settle(particles_by_home(rank_));
}

numa::Census Decomposition::pages() const {
  return rank_.scheduler.memory().census(particles_by_home(rank_));
}

}  // namespace starling::engine
