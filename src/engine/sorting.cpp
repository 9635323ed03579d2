#include "engine/sorting.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "engine/blocks.hpp"
#include "numa/release.hpp"
#include "space/periodic.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {
namespace {

using space::Regions;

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

/// Gives up the particles' memory as it goes, so that they are never held twice.
template <class Particle>
void deal(std::vector<Particle>& particles, const Work& work, std::span<const Regions::Id> leaves,
          std::vector<Travelling<Particle>> Bucket::* species, Buckets& buckets) {
  std::vector<std::size_t> counts(buckets.size());
  for (const Regions::Id leaf : leaves) ++counts[leaf];
  for (std::size_t id = 0; id < buckets.size(); ++id) {
    (buckets[id].*species).reserve(counts[id]);
    const auto count = static_cast<float>(counts[id]);
    buckets[id].load += {counts[id], {count * work[0]}};
  }

  const RoughWork each(work);
  constexpr std::size_t stretch = 16384;
  for (std::size_t begin = 0; begin < particles.size(); begin += stretch) {
    const std::span some = std::span(particles).subspan(begin, std::min(stretch, particles.size() - begin));
    for (std::size_t i = 0; i < some.size(); ++i)
      (buckets[leaves[begin + i]].*species).push_back({some[i], {}, each});
    numa::release_pages(std::as_writable_bytes(some));
  }
}

/// Removes those outside the region, after wrapping, and adds all to `extent`.
Bucket take_leavers(const Rank& rank, const space::Box& region, Bucket& bucket, space::Box& extent) {
  Bucket leavers;
  std::vector<std::uint32_t> outside;
  for (const Crate::Item& item : bucket.cells.items) {
    outside.clear();
    std::uint32_t index = 0;
    item.cell->particles.for_each([&](const auto& particle) {
      const Vec3d position = time::predict_position(particle, rank.now.before);
      extent.add(position);
      if (!region.contains(position)) outside.push_back(index);
      ++index;
    });
    take_out(*item.cell, outside, leavers);
  }
  bucket.load -= leavers.load;

  const auto wrap = [&](auto& particles) {
    for (auto& particle : particles)
      particle.position +=
          space::shift_into_box(rank.physics.domain, time::predict_position(particle, rank.now.before));
  };
  if (rank.physics.domain.periodic) for_each_species(wrap, leavers);
  return leavers;
}

/// By the region that they have moved to.
using Parcels = std::map<Regions::Id, Bucket>;

Parcels address(const Rank& rank, const Regions& regions, const Bucket& leavers) {
  Parcels parcels;
  const auto sort = [&](auto species) {
    for (const auto& particle : leavers.*species) {
      Bucket& parcel = parcels[regions.leaf_holding(time::predict_position(particle, rank.now.before))];
      (parcel.*species).push_back(particle);
      parcel.load += {1, particle.work.expanded()};
    }
  };
  sort(&Bucket::gas);
  sort(&Bucket::dark);
  return parcels;
}

void admit(const Rank& rank, const Regions& regions, Buckets leavers, Buckets& buckets) {
  const tasks::Task each{.kind = "rebuild", .cost = 5e3};
  std::vector<Parcels> sent(leavers.size());
  rank.scheduler.for_each(each, leavers.size(), [&](std::size_t i, tasks::WorkerId) {
    sent[i] = address(rank, regions, std::exchange(leavers[i], {}));
  });
  pour_all(rank.scheduler, sent, buckets);
}

void relocate(const Rank& rank, Regions& regions, Buckets& buckets) {
  std::vector<Regions::Id> held;
  for (Regions::Id id = 0; id < regions.size(); ++id) {
    if (buckets[id].load.count > 0) held.push_back(id);
  }
  Buckets leavers(held.size());
  std::vector<space::Box> extents(held.size());
  rank.scheduler.for_uneven(
      {.kind = "rebuild", .cost = 20}, sizes_of(held, buckets), [&](std::size_t i, tasks::WorkerId) {
        leavers[i] = take_leavers(rank, regions[held[i]].box, buckets[held[i]], extents[i]);
      });

  space::Box extent;
  for (const space::Box& part : extents) extent.add(part);
  if (const space::Box root = root_box(rank, extent); root.high != regions[0].box.high) {
    Buckets all(1);
    for (const Regions::Id id : held) all[0].pour(std::move(buckets[id]));
    regions = Regions(root);
    buckets = std::move(all);
  }
  admit(rank, regions, std::move(leavers), buckets);
}

void halve(const Rank& rank, const Regions& regions, Regions::Id parent, Buckets& buckets) {
  const Regions::Id lower = regions[parent].lower;
  buckets[parent].loosen();
  const auto divide = [&](auto& whole, auto& low, auto& high) {
    const auto middle = std::partition(whole.begin(), whole.end(), [&](const auto& particle) {
      return regions.half_holding(parent, time::predict_position(particle, rank.now.before)) == lower;
    });
    low.assign(whole.begin(), middle);
    high.assign(middle, whole.end());
  };
  for_each_species(divide, buckets[parent], buckets[lower], buckets[lower + 1]);
  buckets[parent] = {};
  buckets[lower].weigh();
  buckets[lower + 1].weigh();
}

}  // namespace

Buckets scatter(const Rank& rank, Particles particles, Regions& regions) {
  space::Box extent;
  for (std::size_t i = 0; i < particles.size(); ++i) {
    particles[i].position = space::wrap(rank.physics.domain, particles[i].position);
    extent.add(particles[i].position);
  }
  regions = Regions(root_box(rank, extent));

  // Only the numbers of the leaves move while the regions are made.
  std::vector<Regions::Id> leaves(particles.size());
  std::vector<std::uint64_t> shares{particles.size()};
  BlockFitter fitter(rank.world, rank.crew, regions, [&](Regions::Id id) { return Load{shares[id]}; });
  fitter.split_heavy([&](std::span<const Regions::Id> parents) {
    shares.resize(regions.size());
    std::vector<space::Region::Plane> middles(regions.size());
    for (const Regions::Id id : parents) middles[id] = regions[id].middle();
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      Regions::Id& leaf = leaves[i];
      if (!regions[leaf].is_leaf())
        ++shares[leaf = regions[leaf].lower + (middles[leaf].is_above(particles[i].position) ? 0 : 1)];
    }
  });

  Buckets buckets(regions.size());
  deal(particles.gas, modelled_work(rank.physics, 1, 0), std::span(leaves).first(particles.gas.size()),
       &Bucket::gas, buckets);
  deal(particles.dark, modelled_work(rank.physics, 0, 1), std::span(leaves).last(particles.dark.size()),
       &Bucket::dark, buckets);
  return buckets;
}

void resort(const Rank& rank, Regions& regions, Buckets& buckets) {
  relocate(rank, regions, buckets);
  fit_blocks(rank.world, rank.scheduler, rank.crew, regions, buckets,
             [&](std::span<const Regions::Id> parents) {
               rank.scheduler.for_each(
                   {.kind = "rebuild", .cost = 50e3}, parents.size(),
                   [&](std::size_t i, tasks::WorkerId) { halve(rank, regions, parents[i], buckets); });
             });
}

void resort(const Rank& rank, Regions& regions, Crates& crates) {
  fit_blocks(rank.world, rank.scheduler, rank.crew, regions, crates,
             [&](std::span<const Regions::Id> parents) {
               for (const Regions::Id parent : parents) {
                 for (Crate whole = std::exchange(crates[parent], {}); Crate::Item & item : whole.items) {
                   const Regions::Id half = regions.half_holding(parent, item.cell->region.box.low);
                   crates[half].add(std::move(item));
                 }
               }
             });
}

}  // namespace starling::engine
