#include "domain/rebuild/migration.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "domain/rebuild/particle_batch.hpp"
#include "rank_fixture.hpp"

namespace starling::engine {
namespace {

using MigrationTest = RankTest;

/// What a rank holds of one region. A rebuild leaves some cells empty, and some particles loose.
struct Stock {
  std::uint64_t cells, in_each, loose;

  [[nodiscard]] std::uint64_t count() const { return cells * in_each + loose; }

  /// Its particles have the IDs from `id` on.
  [[nodiscard]] ParticleBatch particle_batch(std::uint64_t id) const {
    ParticleBatch particle_batch;
    for (std::uint64_t i = 0; i < 2 * cells; ++i) {
      auto cell = std::make_unique<Cell>();
      cell->particles.collisionless().resize(i % 2 * in_each);
      for (Body& body : cell->particles.collisionless()) body.id = id++;
      particle_batch.cells.add({std::move(cell), {}});
    }
    particle_batch.gas().resize(loose);
    for (GasParticle& gas : particle_batch.gas()) gas.id = id++;
    particle_batch.load.count = count();
    return particle_batch;
  }
};

constexpr std::array<Stock, 5> stocks{{{60, 700, 11}, {0, 0, 5}, {3, 10, 0}, {0, 0, 0}, {30, 700, 0}}};

/// With a leaf for each stock and rank, in that order.
space::Regions dealt_regions(int ranks) {
  space::Regions regions({{}, {1, 1, 1}});
  const std::size_t leaves = stocks.size() * ranks;
  for (space::Regions::Id id = 0; id + 1 < leaves; ++id) regions.split(id);
  for (std::size_t i = 0; i < leaves; ++i) regions[leaves - 1 + i].owner = static_cast<int>(i % ranks);
  return regions;
}

TEST_F(MigrationTest, EveryParticleReachesTheOwnerOfItsRegionOnce) {
  const space::Regions regions = dealt_regions(world.size());
  const space::Regions::Id first_leaf = regions.size() / 2;
  const auto stock_of = [&](space::Regions::Id id) { return stocks.at((id - first_leaf) / world.size()); };
  const auto first_id = [](space::Regions::Id id) { return std::uint64_t{id} << 32U; };
  ParticleBatches particle_batches(regions.size());
  for (space::Regions::Id id = first_leaf; id < regions.size(); ++id)
    particle_batches[id] = stock_of(id).particle_batch(first_id(id) + world.rank() * stock_of(id).count());

  migrate(runtime, regions, particle_batches);

  for (space::Regions::Id id = first_leaf; id < regions.size(); ++id) {
    std::vector<std::uint64_t> found;
    for (const CellBatch::Item& item : particle_batches[id].cells.items)
      item.cell->particles.for_each([&](const Body& body) { found.push_back(body.id); });
    for (const GasParticle& gas : particle_batches[id].gas()) found.push_back(gas.id);
    std::ranges::sort(found);
    std::vector<std::uint64_t> expected(
        regions[id].owner == world.rank() ? world.size() * stock_of(id).count() : 0);
    std::iota(expected.begin(), expected.end(), first_id(id));
    EXPECT_EQ(found, expected) << "in region " << id;
    EXPECT_EQ(particle_batches[id].load.count, expected.size());
  }
}

TEST_F(MigrationTest, ALargeTopLeafLeavesInSeveralMessagesAndSmallOnesInOne) {
  space::Regions regions({{}, {1, 1, 1}});
  regions.split(0);
  regions[1].owner = regions[2].owner = (world.rank() + 1) % world.size();
  const auto messages_for = [&](const Stock& stock) {
    ParticleBatches particle_batches(regions.size());
    for (const space::Regions::Id id : {1, 2}) particle_batches[id] = stock.particle_batch(0);
    return take_messages(world, regions, particle_batches)[regions[1].owner].size();
  };
  const std::size_t peers = world.size() > 1 ? 1 : 0;
  EXPECT_EQ(messages_for({3, 10, 5}), peers);
  EXPECT_EQ(messages_for({48, particles_per_message / 16, 0}), 6 * peers);
}

}  // namespace
}  // namespace starling::engine
