#include "domain/rebuild/sorting.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "domain/rebuild/top_leaves.hpp"
#include "numa/release.hpp"
#include "space/periodic.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {
namespace {

using space::Regions;

/// The user's box, which if open is doubled about its centre until it holds every rank's particles.
space::Box root_box(const Runtime& runtime, const StepContext& now, const space::Box& own) {
  space::Box root = space::box_of(now.physics.simulation_box);
  if (now.physics.simulation_box.periodic) return root;
  std::array corners{-own.low.x, -own.low.y, -own.low.z, own.high.x, own.high.y, own.high.z};
  runtime.world.max(corners);
  const space::Box all{{-corners[0], -corners[1], -corners[2]}, {corners[3], corners[4], corners[5]}};
  while (!(root.contains(all.low) && root.contains(all.high)) && std::isfinite(root.longest_side())) {
    root = {root.low - 0.5 * root.sides(), root.high + 0.5 * root.sides()};
  }
  return root;
}

/// Gives up the particles' memory as it goes, so that they are never held twice.
template <class Particle>
void distribute(Table<Particle>& particles, const Work& work, std::span<const Regions::Id> leaves,
                ParticleBatches& particle_batches) {
  const auto table_of = [&](std::size_t id) -> auto& {
    return std::get<Particle::species>(particle_batches[id].species);
  };
  std::vector<std::size_t> counts(particle_batches.size());
  for (const Regions::Id leaf : leaves) ++counts[leaf];
  for (std::size_t id = 0; id < particle_batches.size(); ++id) {
    table_of(id).reserve(counts[id]);
    const auto count = static_cast<float>(counts[id]);
    particle_batches[id].load += {counts[id], {count * work[0]}};
  }

  const RoughWork each(work);
  constexpr std::size_t stretch = 16384;
  for (std::size_t begin = 0; begin < particles.size(); begin += stretch) {
    const std::span some = std::span(particles).subspan(begin, std::min(stretch, particles.size() - begin));
    for (std::size_t i = 0; i < some.size(); ++i)
      table_of(leaves[begin + i]).append({some[i], {}, each}, particles.row(begin + i));
    numa::release_pages(std::as_writable_bytes(some));
  }
}

/// Removes those outside the region, after wrapping, and adds all to `extent`.
ParticleBatch take_leavers(const StepContext& now, const space::Box& region, ParticleBatch& particle_batch,
                           space::Box& extent) {
  ParticleBatch leavers;
  std::vector<std::uint32_t> outside;
  for (const CellBatch::Item& item : particle_batch.cells.items) {
    outside.clear();
    std::uint32_t index = 0;
    item.cell->particles.for_each([&](const auto& particle) {
      const Vec3d position = time::predict_position(particle, now.before);
      extent.add(position);
      if (!region.contains(position)) outside.push_back(index);
      ++index;
    });
    take_out(*item.cell, outside, leavers);
  }
  particle_batch.load -= leavers.load;

  const auto wrap = [&](auto& particles) {
    for (auto& particle : particles)
      particle.position +=
          space::shift_into_box(now.physics.simulation_box, time::predict_position(particle, now.before));
  };
  if (now.physics.simulation_box.periodic) for_each_species(wrap, leavers);
  return leavers;
}

/// By the region that they have moved to.
using Arrivals = std::map<Regions::Id, ParticleBatch>;

Arrivals address(const StepContext& now, const Regions& regions, const ParticleBatch& leavers) {
  Arrivals arrivals;
  const auto sort = [&]<class Particle>(const LooseTable<Particle>& table) {
    for (std::size_t i = 0; const auto& particle : table) {
      ParticleBatch& batch = arrivals[regions.leaf_holding(time::predict_position(particle, now.before))];
      std::get<Particle::species>(batch.species).append(particle, table.row(i++));
      batch.load += {1, particle.work.expanded()};
    }
  };
  for_each_species(sort, leavers);
  return arrivals;
}

void admit(const Runtime& runtime, const StepContext& now, const Regions& regions, ParticleBatches leavers,
           ParticleBatches& particle_batches) {
  const tasks::Task each{.kind = "rebuild", .cost = 5e3};
  std::vector<Arrivals> sent(leavers.size());
  runtime.scheduler.for_each(each, leavers.size(), [&](std::size_t i, tasks::WorkerId) {
    sent[i] = address(now, regions, std::exchange(leavers[i], {}));
  });
  pour_all(runtime.scheduler, sent, particle_batches);
}

void relocate(const Runtime& runtime, const StepContext& now, Regions& regions,
              ParticleBatches& particle_batches) {
  std::vector<Regions::Id> held;
  for (Regions::Id id = 0; id < regions.size(); ++id) {
    if (particle_batches[id].load.count > 0) held.push_back(id);
  }
  ParticleBatches leavers(held.size());
  std::vector<space::Box> extents(held.size());
  runtime.scheduler.for_uneven(
      {.kind = "rebuild", .cost = 20}, sizes_of(held, particle_batches), [&](std::size_t i, tasks::WorkerId) {
        leavers[i] = take_leavers(now, regions[held[i]].box, particle_batches[held[i]], extents[i]);
      });

  space::Box extent;
  for (const space::Box& part : extents) extent.add(part);
  if (const space::Box root = root_box(runtime, now, extent); root.high != regions[0].box.high) {
    ParticleBatches all(1);
    for (const Regions::Id id : held) all[0].pour(std::move(particle_batches[id]));
    regions = Regions(root);
    particle_batches = std::move(all);
  }
  admit(runtime, now, regions, std::move(leavers), particle_batches);
}

void halve(const StepContext& now, const Regions& regions, Regions::Id parent,
           ParticleBatches& particle_batches) {
  const Regions::Id lower = regions[parent].lower;
  particle_batches[parent].loosen();
  const auto divide = [&](auto& whole, auto& low, auto& high) {
    const auto is_low = [&](const auto& particle) {
      return regions.half_holding(parent, time::predict_position(particle, now.before)) == lower;
    };
    low.reserve(std::ranges::count_if(whole, is_low));
    high.reserve(whole.size() - low.capacity());
    for (std::size_t i = 0; i < whole.size(); ++i)
      (is_low(whole[i]) ? low : high).append(whole[i], whole.row(i));
  };
  for_each_species(divide, particle_batches[parent], particle_batches[lower], particle_batches[lower + 1]);
  particle_batches[parent] = {};
  particle_batches[lower].weigh();
  particle_batches[lower + 1].weigh();
}

}  // namespace

ParticleBatches scatter(const Runtime& runtime, const StepContext& now, Particles particles,
                        Regions& regions) {
  space::Box extent;
  for (std::size_t i = 0; i < particles.size(); ++i) {
    particles[i].position = space::wrap(now.physics.simulation_box, particles[i].position);
    extent.add(particles[i].position);
  }
  regions = Regions(root_box(runtime, now, extent));

  // Only the numbers of the leaves move while the regions are made.
  std::vector<Regions::Id> leaves(particles.size());
  std::vector<std::uint64_t> shares{particles.size()};
  TopLeafFitter fitter(runtime.world, runtime.job, regions, [&](Regions::Id id) { return Load{shares[id]}; });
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

  ParticleBatches particle_batches(regions.size());
  std::span<const Regions::Id> rest = leaves;
  const auto distribute_species = [&]<class Particle>(Table<Particle>& table) {
    const std::size_t gas = Particle::species == GasParticle::species ? 1 : 0;
    distribute(table, modelled_work(now.physics, gas, 1 - gas), rest.first(table.size()), particle_batches);
    rest = rest.subspan(table.size());
  };
  for_each_species(distribute_species, particles);
  return particle_batches;
}

void resort(const Runtime& runtime, const StepContext& now, Regions& regions,
            ParticleBatches& particle_batches) {
  relocate(runtime, now, regions, particle_batches);
  fit_top_leaves(runtime.world, runtime.scheduler, runtime.job, regions, particle_batches,
                 [&](std::span<const Regions::Id> parents) {
                   runtime.scheduler.for_each({.kind = "rebuild", .cost = 50e3}, parents.size(),
                                              [&](std::size_t i, tasks::WorkerId) {
                                                halve(now, regions, parents[i], particle_batches);
                                              });
                 });
}

void resort(const Runtime& runtime, Regions& regions, CellBatches& cell_batches) {
  fit_top_leaves(runtime.world, runtime.scheduler, runtime.job, regions, cell_batches,
                 [&](std::span<const Regions::Id> parents) {
                   for (const Regions::Id parent : parents) {
                     for (CellBatch whole = std::exchange(cell_batches[parent], {});
                          CellBatch::Item & item : whole.items) {
                       const Regions::Id half = regions.half_holding(parent, item.cell->region.box.low);
                       cell_batches[half].add(std::move(item));
                     }
                   }
                 });
}

}  // namespace starling::engine
