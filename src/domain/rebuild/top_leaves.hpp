#pragma once

#include <functional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "comm/world.hpp"
#include "domain/cell_cost.hpp"
#include "space/regions.hpp"
#include "tasks/scheduler.hpp"

// Fits the top of the tree to the work. All is collective.
//
// A Migrant is what this rank has in one region, whoever owns that: loose particles, or whole cells. It has
// a `load`, `pour()` to add another to it, `take()` to split one off, `pack()` and `unpack()`.
namespace starling::engine {

/// A region with more particles is halved, so a cell has about half as many to as many.
inline constexpr std::uint64_t cell_capacity = 768;

inline bool holds_several_cells(const space::Region& region, std::uint64_t count) {
  return count > cell_capacity && region.can_split();
}

/// A top leaf weighs at most the mean rank's share over this, unless it is one cell. The particles and the
/// work of each tier count alike. That makes about 100 top leaves for each rank, or more for a large JobSize:
/// the graph that METIS gets.
inline constexpr int shares_per_rank = 64;

/// What the top leaves are to suit. Unless it is one cell, none holds more than a thread's share of the
/// particles, because rebuilds and the mesh go top leaf by top leaf.
struct JobSize {
  int ranks = 1;
  std::uint64_t threads = 1;  ///< Of all ranks.
};

class TopLeafFitter {
 public:
  using Id = space::Regions::Id;

  /// This rank's share of a region.
  using Held = std::function<Load(Id)>;

  /// Hands what these regions hold to their new halves.
  using Divide = std::function<void(std::span<const Id>)>;

  TopLeafFitter(const comm::World& world, const JobSize& job, space::Regions& regions, Held held);

  /// Returns the region that now covers each former one.
  std::vector<Id> merge_light();
  void split_heavy(const Divide& divide);

 private:
  [[nodiscard]] bool needs_split(const space::Regions::Node& node) const;
  void weigh(Id first);

  comm::World world_;
  space::Regions& regions_;
  Held held_;
  Load total_;
  std::uint64_t heaviest_ = 0, fullest_ = 0;
};

/// The particles of some `migrants`, as the sizes of jobs.
template <class Migrant>
std::vector<float> sizes_of(std::span<const space::Regions::Id> ids, const std::vector<Migrant>& migrants) {
  std::vector<float> sizes;
  sizes.reserve(ids.size());
  for (const space::Regions::Id id : ids) sizes.push_back(static_cast<float>(migrants[id].load.count));
  return sizes;
}

/// The loads on all ranks together, given this rank's.
std::vector<Load> sum_loads(const comm::World& world, std::vector<Load> loads);

/// Adds to each of the `migrants` what is `due` to it, in that order.
template <class Migrant>
void pour_due(tasks::Scheduler& scheduler, const std::vector<std::vector<Migrant*>>& due,
              std::vector<Migrant>& migrants) {
  scheduler.for_each({.kind = "rebuild", .cost = 5e3}, due.size(), [&](std::size_t id, tasks::WorkerId) {
    for (Migrant* batch : due[id]) migrants[id].pour(std::move(*batch));
  });
}

/// The same for `batches`, which are lists of regions each with a Migrant.
template <class Migrant>
void pour_all(tasks::Scheduler& scheduler, auto& batches, std::vector<Migrant>& migrants) {
  std::vector<std::vector<Migrant*>> due(migrants.size());
  for (auto& [id, batch] : batches | std::views::join) due[id].push_back(&batch);
  pour_due(scheduler, due, migrants);
}

/// `halve(parents)` is given holdings that have room for the halves.
template <class Migrant>
void fit_top_leaves(const comm::World& world, tasks::Scheduler& scheduler, const JobSize& job,
                    space::Regions& regions, std::vector<Migrant>& migrants,
                    const TopLeafFitter::Divide& halve) {
  TopLeafFitter fitter(world, job, regions, [&](space::Regions::Id id) { return migrants[id].load; });
  const std::vector<space::Regions::Id> covering = fitter.merge_light();
  std::vector<Migrant> former = std::exchange(migrants, std::vector<Migrant>(regions.size()));
  std::vector<std::vector<Migrant*>> due(regions.size());
  for (std::size_t id = 0; id < former.size(); ++id) due[covering[id]].push_back(&former[id]);
  pour_due(scheduler, due, migrants);
  fitter.split_heavy([&](std::span<const space::Regions::Id> parents) {
    migrants.resize(regions.size());
    halve(parents);
  });
}

}  // namespace starling::engine
