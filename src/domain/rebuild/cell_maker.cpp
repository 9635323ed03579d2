#include "domain/rebuild/cell_maker.hpp"

#include <algorithm>
#include <utility>

#include "domain/rebuild/top_leaves.hpp"
#include "numa/release.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {

CellBatch CellMaker::make(const space::Region& region, ParticleBatch particle_batch) {
  // Another thread has made those tables, and the allocator would not give their memory to this one.
  const auto take = [](auto& loose, auto& kept) {
    kept = loose;
    numa::release_pages(std::as_writable_bytes(std::span(loose)));
  };
  for_each_species(take, particle_batch, particle_batch_);
  particle_batch_.cells = std::move(particle_batch.cells);
  particle_batch_.load = particle_batch.load;
  particle_batch = {};
  particle_batch_.loosen();

  divide(region, list_places(now_.before));
  return std::exchange(cell_batch_, {});
}

void CellMaker::refill(Cell& cell, ParticleBatch loose) {
  particle_batch_ = std::move(loose);
  settle(list_places(now_.after), cell);
}

CellMaker::Places CellMaker::list_places(const time::Clock& clock) {
  Places places;
  const auto list = [&](const auto& particles, std::vector<Place>& listed, std::span<Place>& all) {
    listed.clear();
    listed.reserve(particles.size());
    for (const auto& particle : particles) {
      prefetch_ahead(particle);
      listed.push_back({time::predict_position(particle, clock), listed.size()});
    }
    all = listed;
  };
  for_each_species(list, particle_batch_, places_, places);
  return places;
}

bool CellMaker::is_too_busy(const Places& places) const {
  std::ptrdiff_t short_step = 0;
  const auto count = [&](std::span<Place> members, const auto& particles) {
    short_step += std::ranges::count_if(
        members, [&](const Place& place) { return particles[place.index].bin < first_long_bin_; });
  };
  if (first_long_bin_ > 0) for_each_species(count, places, particle_batch_);
  return short_step > short_step_capacity;
}

void CellMaker::divide(const space::Region& region, Places places) {
  const std::size_t count = places.size();
  if (count == 0) return;
  if (!holds_several_cells(region, count) && !(region.can_split() && is_too_busy(places)))
    return fill(region, places);
  Places lower, upper;
  const auto halve = [middle = region.middle()](std::span<Place> all, auto& low, auto& high) {
    // Without a branch, which would be mispredicted for every other particle.
    std::size_t below = 0;
    for (Place& place : all) {
      const bool is_below = middle.is_above(place.position);
      std::swap(place, all[below]);
      below += is_below ? 1 : 0;
    }
    low = all.first(below);
    high = all.subspan(below);
  };
  for_each_species(halve, places, lower, upper);
  divide(region.halves()[0], lower);
  divide(region.halves()[1], upper);
}

Load CellMaker::settle(Places places, Cell& cell) {
  if (now_.physics.has_mesh()) cell.held_mesh.reserve(places.size());
  Load load;
  settled_.clear();
  const auto settle_species = [&](std::span<Place> members, const auto& arrivals, auto& particles) {
    const bool mixes = now_.physics.gravity && members.size() < places.size();
    points_.clear();
    for (const auto& [position, index] : members) points_.push_back({position, arrivals[index].id});
    particles.reserve(members.size());
    for (const std::uint32_t i : space::kd_order(points_)) {
      const auto& arrival = arrivals[members[i].index];
      particles.append(arrival, arrivals.row(members[i].index));
      load += {1, arrival.work.expanded()};
      if (now_.physics.has_mesh()) cell.held_mesh.push_back(arrival.held_mesh);
      if (mixes) settled_.push_back(points_[i]);
    }
  };
  for_each_species(settle_species, places, particle_batch_, cell.particles);
  cell.order = settled_.empty() ? std::vector<std::uint32_t>() : space::kd_order(settled_);
  return load;
}

void CellMaker::fill(const space::Region& region, Places places) {
  auto cell = std::make_unique<Cell>();
  cell->region = region;
  cell->measured = now_.stamp();
  const Load load = settle(places, *cell);
  cell->work = load.work;
  cell->work[rebuild_tier] += rebuild_seconds * static_cast<float>(load.count);
  const Summary summary = summarise(now_, *cell, now_.before);
  cell_batch_.add({std::move(cell), summary});
}

}  // namespace starling::engine
