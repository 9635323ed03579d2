#include "engine/decomposition.hpp"

#include <algorithm>
#include <utility>

#include "numa/release.hpp"
#include "space/kd_order.hpp"
#include "space/periodic.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {
namespace {

/// The price of a rebuild for each particle, in updates.
constexpr double price_with_gravity = 0.1, price_without_gravity = 0.3;

template <class Particle>
void list_points(const std::vector<Particle>& particles, const time::Clock& clock,
                 std::vector<space::NamedPoint>& points) {
  for (const Particle& particle : particles)
    points.push_back({time::predict_position(particle, clock), particle.id});
}

/// The result does not depend on the order in which the particles arrived.
void fill(const Rank& rank, const Bucket& bucket, Cell& cell) {
  std::vector<space::NamedPoint> points;
  if (rank.physics.has_mesh()) cell.held_mesh.reserve(bucket.size());
  const auto settle = [&](const auto& arrivals, auto& particles) {
    points.clear();
    list_points(arrivals, rank.now.before, points);
    particles.reserve(arrivals.size());
    for (const std::uint32_t i : space::kd_order(points)) {
      particles.push_back(arrivals[i]);
      if (rank.physics.has_mesh()) cell.held_mesh.push_back(arrivals[i].held_mesh);
    }
  };
  for_each_species(settle, bucket, cell.particles);

  if (!rank.physics.gravity || bucket.gas.empty() || bucket.dark.empty()) return;
  points.clear();
  for_each_species([&](const auto& particles) { list_points(particles, rank.now.before, points); },
                   cell.particles);
  cell.order = space::kd_order(points);
}

Bucket unload(const Cell& cell) {
  Bucket bucket;
  std::size_t i = 0;
  const auto leave = [&](const auto& particles, auto& leaving) {
    leaving.reserve(particles.size());
    for (const auto& particle : particles) {
      leaving.push_back({particle, cell.held_mesh.empty() ? mesh::Field{} : cell.held_mesh[i++]});
    }
  };
  for_each_species(leave, cell.particles, bucket);
  return bucket;
}

std::vector<numa::Piece> particles_by_home(const Rank& rank) {
  std::vector<numa::Piece> pieces;
  for (const CellId id : rank.atlas.own_among(rank.atlas.all_cells())) {
    const Cell& cell = rank.cell(id);
    const auto add = [&](const auto& particles) {
      pieces.push_back({std::as_bytes(std::span(particles)), cell.home, cell.home});
    };
    for_each_species(add, cell.particles);
  }
  return pieces;
}

}  // namespace

Decomposition::Decomposition(Rank& rank, Particles particles)
    : rank_(rank), regions_(space::box_of(rank.physics.domain)) {
  Buckets buckets = scatter(rank, std::move(particles), regions_);
  make_cells(std::move(buckets));
}

Decomposition::Decomposition(Rank& rank, const SavedState& saved, io::CheckpointReader& file)
    : rank_(rank),
      regions_(saved.make_regions()),
      region_of_cell_(regions_.occupied_leaves()),
      lost_updates_(saved.lost_updates) {
  std::vector<std::uint64_t> work(saved.cells.size());
  std::ranges::transform(saved.cells, work.begin(), &SavedCell::work);
  balancer_.rebalance(rank, region_of_cell_, work, regions_);
  open_cells();
  read_particles(rank, saved, file);

  std::vector<Report> reports;
  revisit(rank, saved, &SavedCell::measured, [&](std::span<const CellId> cells) {
    for (const CellId id : rank.atlas.own_among(cells)) {
      rank.cell(id).measured = rank.now.stamp();
      reports.push_back({.summary = summarise(rank, rank.cell(id), rank.now.after), .cell = id});
    }
  });
  rank.atlas.update(rank.world.all_gather(reports));
  rank.scheduler.memory().settle(particles_by_home(rank));
}

void Decomposition::save(SavedState& saved) const {
  saved.lost_updates = lost_updates_;
  saved.set_regions(regions_);
}

bool Decomposition::rebuild_pays(std::span<const CellId> active) {
  // One runaway particle could otherwise stretch its cell over any number of periodic images.
  const Domain& domain = rank_.physics.domain;
  const double widest_spread = rank_.atlas.whole().box.velocity.longest_side() * rank_.now.since_rebuild;
  if (domain.periodic && widest_spread > space::box_of(domain).longest_side()) return true;

  for (const CellId id : active) {
    const Summary& cell = rank_.atlas[id];
    const double spread = cell.box.velocity.longest_side() * rank_.now.since_rebuild;
    const double share = std::min(spread / regions_[region_of_cell_[id]].box.longest_side(), 1.0);
    lost_updates_ += 2 * share * static_cast<double>(cell.expected_updates(rank_.now.before.active));
  }
  const double price = rank_.physics.gravity ? price_with_gravity : price_without_gravity;
  return lost_updates_ > price * static_cast<double>(rank_.atlas.whole().count);
}

bool Decomposition::rebuild() {
  Buckets buckets(regions_.size());
  const std::vector<CellId> own = rank_.atlas.own_among(rank_.atlas.all_cells());
  rank_.scheduler.for_each({.kind = "rebuild", .cost = 5e3}, own.size(), [&](std::size_t i, tasks::WorkerId) {
    buckets[region_of_cell_[own[i]]] = unload(*std::exchange(rank_.cells[own[i]], nullptr));
  });
  rank_.cells.clear();
  numa::release_freed_memory();
  resort(rank_, regions_, buckets);
  return make_cells(std::move(buckets));
}

std::vector<CellId> Decomposition::open_cells() {
  std::vector<int> owners;
  owners.reserve(region_of_cell_.size());
  for (const space::Regions::Id id : region_of_cell_) owners.push_back(regions_[id].owner);
  rank_.atlas = Atlas(regions_.cell_tree(), std::move(owners), rank_.world.rank());
  rank_.cells.resize(region_of_cell_.size());

  std::vector<CellId> own = rank_.atlas.own_among(rank_.atlas.all_cells());
  for (std::size_t i = 0; i < own.size(); ++i)
    rank_.hold(own[i]).home = static_cast<float>(i) / static_cast<float>(own.size());
  return own;
}

bool Decomposition::make_cells(Buckets buckets) {
  region_of_cell_ = regions_.occupied_leaves();
  bool dealt = false;
  if (rank_.world.size() > 1) {
    std::vector<std::uint64_t> work(region_of_cell_.size());
    for (CellId id = 0; id < work.size(); ++id) work[id] = work_of(rank_, buckets[region_of_cell_[id]]);
    rank_.world.sum(work);
    dealt = balancer_.rebalance(rank_, region_of_cell_, work, regions_);
  }
  migrate(rank_, regions_, buckets);
  rank_.now.since_rebuild = lost_updates_ = 0;

  const std::vector<CellId> own = open_cells();
  std::vector<Report> reports(own.size());
  rank_.scheduler.for_each(
      {.kind = "rebuild", .cost = 50e3}, own.size(), [&](std::size_t i, tasks::WorkerId) {
        Cell& cell = rank_.cell(own[i]);
        cell.measured = rank_.now.stamp();
        fill(rank_, std::exchange(buckets[region_of_cell_[own[i]]], {}), cell);
        reports[i] = {.summary = summarise(rank_, cell, rank_.now.before), .cell = own[i]};
      });
  rank_.atlas.update(rank_.world.all_gather(reports));
  numa::release_freed_memory();  // The buckets' gaps between the cells.
  rank_.scheduler.memory().settle(particles_by_home(rank_));
  return dealt;
}

numa::Census Decomposition::pages() const {
  return rank_.scheduler.memory().census(particles_by_home(rank_));
}

}  // namespace starling::engine
