#include "engine/balance.hpp"

#include <algorithm>

#include "partition/partition.hpp"
#include "space/periodic.hpp"

namespace starling::engine {
namespace {

using space::Regions;

/// A new cut must promise this much, for it moves many particles.
constexpr double tolerated_growth = 1.05;

/// The relative cost of one update, and the bytes of one particle in a halo.
constexpr std::uint64_t least_cost = 1, hydro_cost = 10, gravity_cost = 20;
constexpr double halo_bytes = 80;

/// In integers, so that a sum has no order.
template <class Species>
std::uint64_t model_work(const Rank& rank, const Species& particles) {
  constexpr int resolved_bins = 20;
  const Bin lowest = rank.atlas.tree().cells() == 0 ? 0 : rank.atlas.whole().lowest;
  const auto rate = [&](const Body& body) {
    return std::uint64_t{1} << std::max(resolved_bins - (body.bin - lowest), 0);
  };
  const std::uint64_t falling = rank.physics.gravity ? gravity_cost : 0;
  std::uint64_t work = 0;
  for (const Body& gas : particles.gas) work += (hydro_cost + falling) * rate(gas);
  for (const Body& dark : particles.dark) work += std::max(falling, least_cost) * rate(dark);
  return work;
}

void find_touching(const Regions& regions, Regions::Id id, const space::Box& box,
                   std::vector<Regions::Id>& found) {
  if (regions[id].count == 0 || squared_distance(regions[id].box, box) > 0) return;
  if (regions[id].is_leaf()) return found.push_back(id);
  find_touching(regions, regions[id].lower, box, found);
  find_touching(regions, regions[id].lower + 1, box, found);
}

partition::CellGraph cell_graph(const Domain& domain, const Regions& regions,
                                std::span<const Regions::Id> cells, const std::vector<double>& work) {
  std::vector<CellId> cell_in(regions.size());
  for (CellId c = 0; c < cells.size(); ++c) cell_in[cells[c]] = c;

  partition::CellGraph graph{.work = work, .memory = {}, .edges = {}};
  for (CellId c = 0; c < cells.size(); ++c) {
    const Regions::Region& region = regions[cells[c]];
    const space::Box around = region.box.widened(1e-3 * region.box.longest_side());
    std::vector<Regions::Id> touching;
    space::for_each_image(domain, around, regions[0].box, [&](const Vec3d& shift) {
      find_touching(regions, 0, around.shifted(shift), touching);
    });
    const auto count = static_cast<double>(region.count);
    graph.memory.push_back(count);
    for (const Regions::Id other : touching) graph.edges.push_back({c, cell_in[other], halo_bytes * count});
  }
  return graph;
}

}  // namespace

std::uint64_t work_of(const Rank& rank, const Particles& particles) { return model_work(rank, particles); }
std::uint64_t work_of(const Rank& rank, const Bucket& particles) { return model_work(rank, particles); }

bool Balancer::rebalance(const Rank& rank, std::span<const Regions::Id> cells,
                         std::span<const std::uint64_t> work, Regions& regions) {
  const int ranks = rank.world.size();
  const std::vector<double> weights(work.begin(), work.end());
  std::vector<int> owners;
  owners.reserve(cells.size());
  for (const Regions::Id id : cells) owners.push_back(regions[id].owner);
  const double present = partition::imbalance(weights, owners, ranks);
  achieved_ = std::min(achieved_, present);
  if (present <= tolerated_growth * achieved_) return false;

  if (rank.world.rank() == 0) {
    owners = partition::cut(cell_graph(rank.physics.domain, regions, cells, weights), ranks, owners);
  }
  rank.world.broadcast(owners);
  achieved_ = std::min(present, partition::imbalance(weights, owners, ranks));
  if (achieved_ == present) return false;
  for (std::size_t c = 0; c < cells.size(); ++c) regions[cells[c]].owner = owners[c];
  return true;
}

}  // namespace starling::engine
