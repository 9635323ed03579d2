#include "engine/sorting.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "comm/bytes.hpp"
#include "space/periodic.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {
namespace {

using space::Regions;

/// Calls `work` with the gas of all its arguments, and then with their dark matter.
template <class Work, class... Sets>
void for_each_species(const Work& work, Sets&... sets) {
  work(sets.gas...);
  work(sets.dark...);
}

void pour(Particles from, Particles& into) {
  if (into.size() == 0) {
    into = std::move(from);
    return;
  }
  for_each_species([](auto& source, auto& sink) { sink.insert(sink.end(), source.begin(), source.end()); },
                   from, into);
}

/// Removes those outside the region, after wrapping, and adds all to `extent`.
Particles take_leavers(const Rank& rank, const space::Box& region, Particles& bucket, space::Box& extent) {
  Particles leavers;
  const auto sift = [&](auto& particles, auto& leaving) {
    for (std::size_t i = particles.size(); i-- > 0;) {
      const Vec3d position = time::predict_position(particles[i], rank.now.before);
      extent.add(position);
      if (region.contains(position)) continue;
      if (rank.physics.domain.periodic)
        particles[i].position += space::shift_into_box(rank.physics.domain, position);
      leaving.push_back(particles[i]);
      particles[i] = particles.back();
      particles.pop_back();
    }
  };
  for_each_species(sift, bucket, leavers);
  return leavers;
}

/// The user's box, which if open is doubled about its centre until it holds every rank's particles.
space::Box root_box(const Rank& rank, std::span<const space::Box> extents) {
  space::Box root = space::box_of(rank.physics.domain);
  if (rank.physics.domain.periodic) return root;
  space::Box own;
  for (const space::Box& extent : extents) own.add(extent);
  std::array corners{-own.low.x, -own.low.y, -own.low.z, own.high.x, own.high.y, own.high.z};
  rank.world.max(corners);
  const space::Box all{{-corners[0], -corners[1], -corners[2]}, {corners[3], corners[4], corners[5]}};
  while (!(root.contains(all.low) && root.contains(all.high)) && std::isfinite(root.longest_side())) {
    root = {root.low - 0.5 * root.sides(), root.high + 0.5 * root.sides()};
  }
  return root;
}

void relocate(const Rank& rank, Regions& regions, Buckets& buckets) {
  std::vector<Regions::Id> held;
  for (Regions::Id id = 0; id < regions.size(); ++id) {
    if (buckets[id].size() > 0) held.push_back(id);
  }
  std::vector<Particles> leavers(held.size());
  std::vector<space::Box> extents(held.size());
  rank.scheduler.for_each({.kind = "rebuild", .cost = 5e3}, held.size(), [&](std::size_t i, tasks::WorkerId) {
    leavers[i] = take_leavers(rank, regions[held[i]].box, buckets[held[i]], extents[i]);
  });

  if (const space::Box root = root_box(rank, extents); root.high != regions[0].box.high) {
    for (const Regions::Id id : held) leavers.push_back(std::move(buckets[id]));
    regions = Regions(root);
    buckets = Buckets(1);
  }
  for (Particles& leaving : leavers) {
    const auto leaf_of = [&](const auto& p) {
      return regions.leaf_holding(time::predict_position(p, rank.now.before));
    };
    for (const GasParticle& gas : leaving.gas) buckets[leaf_of(gas)].gas.push_back(gas);
    for (const Body& dark : leaving.dark) buckets[leaf_of(dark)].dark.push_back(dark);
    leaving = {};
  }
}

/// Sets the counts of the regions from `first` on.
void count(const Rank& rank, Regions::Id first, const Buckets& buckets, Regions& regions) {
  std::vector<std::uint64_t> counts;
  for (Regions::Id id = first; id < regions.size(); ++id) counts.push_back(buckets[id].size());
  rank.world.sum(counts);
  for (Regions::Id id = first; id < regions.size(); ++id) regions[id].count = counts[id - first];
}

void halve(const Rank& rank, const Regions& regions, Regions::Id parent, Buckets& buckets) {
  const Regions::Id lower = regions[parent].lower;
  const auto divide = [&](auto& whole, auto& low, auto& high) {
    const auto middle = std::partition(whole.begin(), whole.end(), [&](const auto& particle) {
      return regions.half_holding(parent, time::predict_position(particle, rank.now.before)) == lower;
    });
    low.assign(whole.begin(), middle);
    high.assign(middle, whole.end());
  };
  for_each_species(divide, buckets[parent], buckets[lower], buckets[lower + 1]);
  buckets[parent] = {};
}

}  // namespace

void sort_into_regions(const Rank& rank, Regions& regions, Buckets& buckets) {
  relocate(rank, regions, buckets);
  count(rank, 0, buckets, regions);

  const std::vector<Regions::Id> covering = regions.prune(cell_capacity);
  Buckets merged(regions.size());
  for (std::size_t id = 0; id < buckets.size(); ++id) pour(std::move(buckets[id]), merged[covering[id]]);
  buckets = std::move(merged);

  for (Regions::Id first = 0; first < regions.size();) {
    const Regions::Id end = regions.size();
    std::vector<Regions::Id> overfull;
    for (Regions::Id id = std::exchange(first, end); id < end; ++id) {
      if (!regions[id].is_leaf() || regions[id].count <= cell_capacity || !regions.can_split(id)) continue;
      overfull.push_back(id);
      regions.split(id);
    }
    if (overfull.empty()) break;
    buckets.resize(regions.size());
    rank.scheduler.for_each(
        {.kind = "rebuild", .cost = 20e3}, overfull.size(),
        [&](std::size_t i, tasks::WorkerId) { halve(rank, regions, overfull[i], buckets); });
    count(rank, end, buckets, regions);
  }
}

void migrate(const Rank& rank, const Regions& regions, Buckets& buckets) {
  std::vector<comm::Bytes> outgoing(rank.world.size());
  for (Regions::Id id = 0; id < regions.size(); ++id) {
    if (buckets[id].size() == 0 || regions[id].owner == rank.world.rank()) continue;
    comm::Writer writer(outgoing[regions[id].owner]);
    writer(id, buckets[id].gas, buckets[id].dark);
    buckets[id] = {};
  }
  for (const comm::Bytes& message : rank.world.exchange(std::move(outgoing))) {
    for (comm::Reader reader(message); !reader.empty();) {
      Regions::Id id = 0;
      Particles arrivals;
      reader(id, arrivals.gas, arrivals.dark);
      pour(std::move(arrivals), buckets[id]);
    }
  }
}

}  // namespace starling::engine
