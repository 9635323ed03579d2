#include "engine/decomposition.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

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

template <class Particle>
std::vector<Particle> in_kd_order(const std::vector<Particle>& particles, const time::Clock& clock) {
  std::vector<space::NamedPoint> points;
  points.reserve(particles.size());
  list_points(particles, clock, points);
  std::vector<Particle> sorted;
  sorted.reserve(particles.size());
  for (const std::uint32_t i : space::kd_order(points)) sorted.push_back(particles[i]);
  return sorted;
}

/// The result does not depend on the order in which the particles arrived.
void fill(const Rank& rank, const Particles& particles, Cell& cell) {
  const time::Clock& clock = rank.now.before;
  cell.particles = {in_kd_order(particles.gas, clock), in_kd_order(particles.dark, clock)};
  if (!rank.physics.gravity) return;
  if (particles.gas.empty() || particles.dark.empty()) {
    cell.order.resize(particles.size());
    std::iota(cell.order.begin(), cell.order.end(), 0U);
  } else {
    std::vector<space::NamedPoint> points;
    list_points(cell.particles.gas, clock, points);
    list_points(cell.particles.dark, clock, points);
    cell.order = space::kd_order(points);
  }
}

}  // namespace

Decomposition::Decomposition(Rank& rank, Particles particles)
    : rank_(rank), regions_(space::box_of(rank.physics.domain)) {
  Buckets buckets;
  buckets.push_back(std::move(particles));
  make_cells(std::move(buckets));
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
  for (CellId id = 0; id < rank_.cells.size(); ++id) {
    if (rank_.atlas.is_own(id)) buckets[region_of_cell_[id]] = std::move(rank_.cell(id).particles);
  }
  rank_.cells.clear();
  return make_cells(std::move(buckets));
}

bool Decomposition::make_cells(Buckets buckets) {
  sort_into_regions(rank_, regions_, buckets);
  region_of_cell_ = regions_.occupied_leaves();
  const bool dealt = balancer_.rebalance(rank_, region_of_cell_, buckets, regions_);
  migrate(rank_, regions_, buckets);

  std::vector<int> owners;
  owners.reserve(region_of_cell_.size());
  for (const space::Regions::Id id : region_of_cell_) owners.push_back(regions_[id].owner);
  rank_.atlas = Atlas(regions_.cell_tree(), std::move(owners), rank_.world.rank());
  rank_.cells.resize(region_of_cell_.size());
  rank_.now.since_rebuild = lost_updates_ = 0;

  const std::vector<CellId> own = rank_.atlas.own_among(rank_.atlas.all_cells());
  for (const CellId id : own) rank_.hold(id);
  std::vector<Report> reports(own.size());
  rank_.scheduler.for_each(
      {.kind = "rebuild", .cost = 50e3}, own.size(), [&](std::size_t i, tasks::WorkerId) {
        Cell& cell = rank_.cell(own[i]);
        cell.home = static_cast<float>(i) / static_cast<float>(own.size());
        fill(rank_, std::exchange(buckets[region_of_cell_[own[i]]], {}), cell);
        reports[i] = {.summary = summarise(rank_, cell, rank_.now.before), .cell = own[i]};
      });
  rank_.atlas.update(rank_.world.all_gather(reports));
  return dealt;
}

}  // namespace starling::engine
