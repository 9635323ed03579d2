#include "domain/rebuild/decomposition.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <optional>
#include <utility>

#include "domain/rebuild/cell_maker.hpp"
#include "domain/rebuild/edits.hpp"
#include "domain/rebuild/migration.hpp"
#include "domain/rebuild/top_leaves.hpp"
#include "module/step_plan.hpp"
#include "space/periodic.hpp"

namespace starling::engine {
namespace {

using space::Regions;

/// The price of a rebuild for each particle, in updates. With gravity an update is dearer, but suffers less
/// from stale cells.
constexpr double rebuild_price = 0.3;

/// The bins below it hold so few particles that their steps could not keep many cores busy. Collective.
Bin find_first_long_bin(const Runtime& runtime, const Domain& domain) {
  constexpr double short_step_share = 0.04;
  const std::array counts = count_by_bin(runtime, domain);
  auto room = static_cast<std::uint64_t>(short_step_share * static_cast<double>(domain.tree.whole().count));
  Bin bin = 0;
  while (counts[bin] <= room) room -= counts[bin++];
  return bin;
}

std::vector<numa::Piece> particles_by_home(const Domain& domain) {
  std::vector<numa::Piece> pieces;
  for (const CellId id : domain.tree.own_cells()) {
    const float home = domain.tree.home(id);
    const auto add = [&](const auto& particles) {
      pieces.push_back({std::as_bytes(std::span(particles)), home, home});
    };
    for_each_species(add, domain.cell(id).particles);
  }
  return pieces;
}

}  // namespace

template <class Migrant>
bool Decomposition::migrate_to_owners(std::vector<Migrant>& migrants, bool review) {
  if (runtime_.world.size() == 1) return false;
  bool moved = false;
  if (review || balancer_.is_lopsided(runtime_, regions_)) {
    std::vector<Load> loads;
    for (const Regions::Id id : regions_.occupied_leaves()) loads.push_back(migrants[id].load);
    moved = balancer_.review(runtime_, now_, sum_loads(runtime_.world, std::move(loads)), regions_);
  }
  migrate(runtime_, regions_, migrants);
  return moved;
}

Decomposition::Decomposition(const Runtime& runtime, Domain& domain, StepContext& now, Cut cut,
                             Particles particles)
    : runtime_(runtime),
      domain_(domain),
      now_(now),
      regions_(space::box_of(now.physics.simulation_box)),
      balancer_(cut) {
  ParticleBatches particle_batches = scatter(runtime, now, std::move(particles), regions_);
  migrate_to_owners(particle_batches, true);
  make_cells(std::move(particle_batches), 0, false);
  runtime.memory.release();
}

Decomposition::Decomposition(const Runtime& runtime, Domain& domain, StepContext& now, Cut cut,
                             const SavedState& saved, io::CheckpointReader& file)
    : runtime_(runtime),
      domain_(domain),
      now_(now),
      regions_(saved.root),
      balancer_(cut),
      lost_updates_(saved.lost_updates),
      next_id_(saved.next_id) {
  CellBatches cell_batches(1);
  std::vector<std::unique_ptr<Cell>> cells = read_cells(runtime, now, file);
  std::ranges::sort(cells, {}, [](const std::unique_ptr<Cell>& cell) { return cell->measured.tick; });
  for (std::optional<time::Tick> last; std::unique_ptr<Cell> & cell : cells) {
    // A cell's particles have not changed since it was measured.
    if (std::exchange(last, cell->measured.tick) != cell->measured.tick) now.stand_at(cell->measured);
    cell->work = modelled_work(now.physics, cell->particles.gas().size(),
                               cell->particles.size() - cell->particles.gas().size());
    const Summary summary = summarise(now, *cell, now.after);
    cell_batches[0].add({std::move(cell), summary});
  }
  now.stand_at(saved.present);
  resort(runtime, regions_, cell_batches);
  migrate_to_owners(cell_batches, true);
  move_in(std::move(cell_batches));
}

void Decomposition::save(SavedState& saved) const {
  saved.lost_updates = lost_updates_;
  saved.next_id = next_id_;
  saved.root = regions_[0].box;
}

bool Decomposition::rebuild_pays() {
  // One runaway particle could otherwise stretch its cell over any number of periodic images.
  const SimulationBox& simulation_box = now_.physics.simulation_box;
  const Summary& whole = domain_.tree.whole();
  const double widest_spread = whole.box.velocity.longest_side() * now_.since_rebuild;
  if (simulation_box.periodic && widest_spread > space::box_of(simulation_box).longest_side()) return true;

  lost_updates_ += whole.due.loss;
  return lost_updates_ > rebuild_price * static_cast<double>(whole.count);
}

bool Decomposition::has_short_step_cell() const {
  const Bin first_long_bin = find_first_long_bin(runtime_, domain_);
  const std::span<const CellId> own = domain_.tree.own_cells();
  const std::vector found = runtime_.scheduler.tally<std::uint64_t>(
      {.kind = "plan", .cost = 100}, own.size(), [&](std::size_t i, std::uint64_t& short_step) {
        const auto& in_bin = domain_.cell(own[i]).in_bin;
        short_step +=
            std::reduce(in_bin.begin(), in_bin.begin() + first_long_bin) > short_step_capacity ? 1 : 0;
      });
  std::uint64_t cells = std::reduce(found.begin(), found.end());
  runtime_.world.sum({&cells, 1});
  return cells > 0;
}

bool Decomposition::rebuild() {
  const bool review = balancer_.review_pays();
  const Bin first_long_bin = now_.tick == 0 ? 0 : find_first_long_bin(runtime_, domain_);
  if (now_.physics.plan->may_edit()) drop_and_split(runtime_, domain_, now_, next_id_);
  // A wavefront without gravity takes so little memory that a rebuild, which needs larger pieces, would add
  // to it.
  const bool releases = !now_.physics.gravity;
  ParticleBatches particle_batches;
  particle_batches.reserve(regions_.size());
  for (CellBatch& cell_batch : pack_up()) {
    ParticleBatch& particle_batch = particle_batches.emplace_back();
    particle_batch.load = cell_batch.load;
    particle_batch.cells = std::move(cell_batch);
  }
  if (releases) runtime_.memory.release_between_phases();
  resort(runtime_, now_, regions_, particle_batches);
  // A root that has grown starts with every top leaf on one rank.
  const bool moved = migrate_to_owners(particle_batches, review || regions_[0].box.high != domain_.root.high);
  make_cells(std::move(particle_batches), first_long_bin, releases);
  return moved;
}

bool Decomposition::rebalance() {
  CellBatches cell_batches = pack_up();
  resort(runtime_, regions_, cell_batches);
  const bool moved = migrate_to_owners(cell_batches, true);
  move_in(std::move(cell_batches));
  return moved;
}

CellBatches Decomposition::pack_up() {
  const GlobalTree& tree = domain_.tree;
  const std::vector<Regions::Id> top_leaves = regions_.occupied_leaves();
  CellBatches cell_batches(regions_.size());
  runtime_.scheduler.for_each(
      {.kind = "rebuild", .cost = 5e3}, top_leaves.size(), [&](std::size_t i, tasks::WorkerId) {
        const auto top_leaf = static_cast<TopLeafId>(i);
        for (const CellId id : tree.cells_in(top_leaf)) {
          if (now_.physics.gravity) domain_.forest.forget_sources(id);
          if (tree.is_own(top_leaf))
            cell_batches[top_leaves[top_leaf]].add({std::move(domain_.cells[id]), tree[id]});
        }
      });
  domain_.cells.clear();
  return cell_batches;
}

void Decomposition::make_cells(ParticleBatches particle_batches, Bin first_long_bin, bool releases) {
  now_.since_rebuild = lost_updates_ = 0;
  CellBatches cell_batches(regions_.size());
  std::vector<Regions::Id> own = regions_.occupied_leaves();
  std::erase_if(own, [&](Regions::Id id) { return regions_[id].owner != runtime_.world.rank(); });
  constexpr std::size_t top_leaves_per_release = 12;
  std::vector<std::optional<CellMaker>> makers(runtime_.scheduler.workers());
  for (std::optional<CellMaker>& maker : makers) maker.emplace(now_, first_long_bin);
  std::atomic<std::size_t> left = own.size();
  runtime_.scheduler.for_uneven({.kind = "rebuild", .cost = 200}, sizes_of(own, particle_batches),
                                [&](std::size_t i, tasks::WorkerId worker) {
                                  cell_batches[own[i]] = makers[worker]->make(
                                      regions_[own[i]], std::move(particle_batches[own[i]]));
                                  // New cells seldom take the very places of the old ones.
                                  if (releases && --left % top_leaves_per_release == 0)
                                    runtime_.memory.release_between_phases();
                                });
  // Each holds room for a top leaf, which takes the system a while to take back.
  runtime_.scheduler.for_each({.kind = "rebuild", .cost = 100e3}, makers.size(),
                              [&](std::size_t i, tasks::WorkerId) { makers[i].reset(); });
  move_in(std::move(cell_batches));
}

void Decomposition::move_in(CellBatches cell_batches) {
  const std::vector<Regions::Id> regions = regions_.occupied_leaves();
  std::vector<std::uint64_t> counts(regions.size());
  std::ranges::transform(regions, counts.begin(),
                         [&](Regions::Id id) { return cell_batches[id].items.size(); });
  runtime_.world.sum(counts);
  std::vector<GlobalTree::TopLeaf> top_leaves(regions.size());
  for (TopLeafId id = 0; id < top_leaves.size(); ++id)
    top_leaves[id] = {regions_[regions[id]].owner, static_cast<std::uint32_t>(counts[id])};

  domain_.root = regions_[0].box;
  GlobalTree& tree = domain_.tree;
  tree.reset(regions_.top(), top_leaves, runtime_.world.rank());
  domain_.cells.resize(tree.topology().nodes());
  runtime_.scheduler.for_each(
      {.kind = "rebuild", .cost = 4e3}, top_leaves.size(), [&](std::size_t index, tasks::WorkerId) {
        const auto top_leaf = static_cast<TopLeafId>(index);
        CellBatch cell_batch = std::move(cell_batches[regions[top_leaf]]);
        if (tree.is_own(top_leaf)) tree.open(top_leaf, cell_batch.sort(regions_[regions[top_leaf]]));
        for (std::size_t i = 0; const CellId id : tree.cells_in(top_leaf)) {
          CellBatch::Item item = tree.is_own(top_leaf) ? std::move(cell_batch.items[i++]) : CellBatch::Item{};
          domain_.cells[id] = std::move(item.cell);
          tree.set(id, item.summary);
        }
      });
  if (const numa::Memory& memory = runtime_.scheduler.memory(); memory.settles())
    memory.settle(particles_by_home(domain_));
}

numa::Census Decomposition::pages() const {
  return runtime_.scheduler.memory().census(particles_by_home(domain_));
}

}  // namespace starling::engine
