#include "engine/sorting.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "comm/bytes.hpp"
#include "numa/release.hpp"
#include "space/periodic.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {
namespace {

using space::Regions;

void pour(Bucket from, Bucket& into) {
  if (into.size() == 0) {
    into = std::move(from);
    return;
  }
  for_each_species([](auto& source, auto& sink) { sink.insert(sink.end(), source.begin(), source.end()); },
                   from, into);
}

/// The user's box, which if open is doubled about its centre until it holds every rank's particles.
space::Box root_box(const Rank& rank, const space::Box& own) {
  space::Box root = space::box_of(rank.physics.domain);
  if (rank.physics.domain.periodic) return root;
  std::array corners{-own.low.x, -own.low.y, -own.low.z, own.high.x, own.high.y, own.high.z};
  rank.world.max(corners);
  const space::Box all{{-corners[0], -corners[1], -corners[2]}, {corners[3], corners[4], corners[5]}};
  while (!(root.contains(all.low) && root.contains(all.high)) && std::isfinite(root.longest_side())) {
    root = {root.low - 0.5 * root.sides(), root.high + 0.5 * root.sides()};
  }
  return root;
}

/// Sets the counts of the regions from `first` on. `held(id)` is this rank's share.
template <class Held>
void count(const Rank& rank, Regions::Id first, const Held& held, Regions& regions) {
  std::vector<std::uint64_t> counts;
  for (Regions::Id id = first; id < regions.size(); ++id) counts.push_back(held(id));
  rank.world.sum(counts);
  for (Regions::Id id = first; id < regions.size(); ++id) regions[id].count = counts[id - first];
}

/// Splits overfull leaves, a level at a time. `divide(parents)` hands their particles to the halves.
template <class Divide, class Held>
void split_overfull(const Rank& rank, const Divide& divide, const Held& held, Regions& regions) {
  for (Regions::Id first = 0;;) {
    const Regions::Id end = regions.size();
    std::vector<Regions::Id> overfull;
    for (Regions::Id id = std::exchange(first, end); id < end; ++id) {
      if (!regions[id].is_leaf() || regions[id].count <= cell_capacity || !regions.can_split(id)) continue;
      overfull.push_back(id);
      regions.split(id);
    }
    if (overfull.empty()) return;
    divide(overfull);
    count(rank, end, held, regions);
  }
}

/// Gives up the particles' memory as it goes, so that they are never held twice.
template <class Particle>
void deal(std::vector<Particle>& particles, std::span<const Regions::Id> leaves,
          std::vector<Travelling<Particle>> Bucket::* species, Buckets& buckets) {
  std::vector<std::size_t> counts(buckets.size());
  for (const Regions::Id leaf : leaves) ++counts[leaf];
  for (std::size_t id = 0; id < buckets.size(); ++id) (buckets[id].*species).reserve(counts[id]);

  constexpr std::size_t stretch = 16384;
  for (std::size_t begin = 0; begin < particles.size(); begin += stretch) {
    const std::span some = std::span(particles).subspan(begin, std::min(stretch, particles.size() - begin));
    for (std::size_t i = 0; i < some.size(); ++i) (buckets[leaves[begin + i]].*species).push_back({some[i]});
    numa::release_pages(std::as_writable_bytes(some));
  }
}

/// Removes those outside the region, after wrapping, and adds all to `extent`.
Bucket take_leavers(const Rank& rank, const space::Box& region, Bucket& bucket, space::Box& extent) {
  const Domain& domain = rank.physics.domain;
  Bucket leavers;
  const auto sift = [&](auto& particles, auto& leaving) {
    for (std::size_t i = particles.size(); i-- > 0;) {
      const Vec3d position = time::predict_position(particles[i], rank.now.before);
      extent.add(position);
      if (region.contains(position)) continue;
      if (domain.periodic) particles[i].position += space::shift_into_box(domain, position);
      leaving.push_back(particles[i]);
      particles[i] = particles.back();
      particles.pop_back();
    }
  };
  for_each_species(sift, bucket, leavers);
  return leavers;
}

/// Nearly every bucket gains a few, and doubling them all would double the memory.
template <class Particle>
void admit(const Particle& particle, std::vector<Particle>& particles) {
  if (particles.size() == particles.capacity())
    particles.reserve(particles.size() + particles.size() / 8 + 4);
  particles.push_back(particle);
}

void relocate(const Rank& rank, Regions& regions, Buckets& buckets) {
  std::vector<Regions::Id> held;
  for (Regions::Id id = 0; id < regions.size(); ++id) {
    if (buckets[id].size() > 0) held.push_back(id);
  }
  Buckets leavers(held.size());
  std::vector<space::Box> extents(held.size());
  rank.scheduler.for_each({.kind = "rebuild", .cost = 5e3}, held.size(), [&](std::size_t i, tasks::WorkerId) {
    leavers[i] = take_leavers(rank, regions[held[i]].box, buckets[held[i]], extents[i]);
  });

  space::Box extent;
  for (const space::Box& part : extents) extent.add(part);
  if (const space::Box root = root_box(rank, extent); root.high != regions[0].box.high) {
    for (const Regions::Id id : held) leavers.push_back(std::move(buckets[id]));
    regions = Regions(root);
    buckets = Buckets(1);
  }
  const auto leaf_of = [&](const auto& p) {
    return regions.leaf_holding(time::predict_position(p, rank.now.before));
  };
  for (Bucket& leaving : leavers) {
    for (const auto& gas : leaving.gas) admit(gas, buckets[leaf_of(gas)].gas);
    for (const auto& dark : leaving.dark) admit(dark, buckets[leaf_of(dark)].dark);
    leaving = {};
  }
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

Buckets scatter(const Rank& rank, Particles particles, Regions& regions) {
  space::Box extent;
  for (std::size_t i = 0; i < particles.size(); ++i) {
    particles[i].position = space::wrap(rank.physics.domain, particles[i].position);
    extent.add(particles[i].position);
  }
  regions = Regions(root_box(rank, extent));

  std::vector<Regions::Id> leaves(particles.size());
  std::vector<std::uint64_t> shares{particles.size()};
  const auto held = [&](Regions::Id id) { return shares[id]; };
  const auto divide = [&](std::span<const Regions::Id>) {
    shares.resize(regions.size());
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      if (!regions[leaves[i]].is_leaf())
        ++shares[leaves[i] = regions.half_holding(leaves[i], particles[i].position)];
    }
  };
  count(rank, 0, held, regions);
  split_overfull(rank, divide, held, regions);

  Buckets buckets(regions.size());
  deal(particles.gas, std::span(leaves).first(particles.gas.size()), &Bucket::gas, buckets);
  deal(particles.dark, std::span(leaves).last(particles.dark.size()), &Bucket::dark, buckets);
  return buckets;
}

void resort(const Rank& rank, Regions& regions, Buckets& buckets) {
  const auto held = [&](Regions::Id id) { return buckets[id].size(); };
  relocate(rank, regions, buckets);
  count(rank, 0, held, regions);

  const std::vector<Regions::Id> covering = regions.prune(cell_capacity);
  Buckets merged(regions.size());
  for (std::size_t id = 0; id < buckets.size(); ++id) pour(std::move(buckets[id]), merged[covering[id]]);
  buckets = std::move(merged);

  const auto divide = [&](std::span<const Regions::Id> parents) {
    buckets.resize(regions.size());
    rank.scheduler.for_each(
        {.kind = "rebuild", .cost = 20e3}, parents.size(),
        [&](std::size_t i, tasks::WorkerId) { halve(rank, regions, parents[i], buckets); });
  };
  split_overfull(rank, divide, held, regions);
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
      Bucket arrivals;
      reader(id, arrivals.gas, arrivals.dark);
      pour(std::move(arrivals), buckets[id]);
    }
  }
}

}  // namespace starling::engine
