#include "analysis/groups/measure.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <unordered_map>

#include "analysis/groups/fixed_point.hpp"
#include "analysis/groups/routing.hpp"
#include "io/species.hpp"

namespace starling::groups {
namespace {

struct Scales {
  Scale mass, moment;
};

/// Which of 64 slices of a periodic box hold some of a group's members, along each axis.
struct Occupancy {
  static constexpr int slices = 64;
  Row row = 0;
  Vec3<std::uint64_t> bits;

  void add(const Vec3d& position, const SimulationBox& simulation_box) {
    for (int axis = 0; simulation_box.periodic && axis < 3; ++axis)
      bits[axis] |= std::uint64_t{1} << std::min(
                        static_cast<int>(slices * position[axis] / simulation_box.size[axis]), slices - 1);
  }

  /// Where the box is cut open so that the group is in one piece: in its widest gap, and at the face if that
  /// is as good. Members below the cut count as one box further on.
  [[nodiscard]] Vec3d cut(const SimulationBox& simulation_box) const {
    Vec3d place = Vec3d::all(-std::numeric_limits<double>::infinity());
    for (int axis = 0; axis < 3; ++axis) {
      int widest = std::countl_zero(bits[axis]) + std::countr_zero(bits[axis]);
      for (int slice = 1; slice < slices && widest < slices / 2; ++slice) {
        const int gap = std::countr_zero(std::rotr(bits[axis], slice));
        if (gap <= widest) continue;
        widest = gap;
        place[axis] = (slice + 0.5) * simulation_box.size[axis] / slices;
      }
    }
    return place;
  }
};

/// Over some of a group's members.
struct Sums {
  Row row = 0;
  std::int64_t size = 0;
  Fixed mass = 0;
  Vec3<Fixed> moment;
  space::Box box;

  void add(const Point& point, const Vec3d& cut, const Scales& scales, const SimulationBox& simulation_box) {
    Vec3d position = point.position;
    ++size;
    mass += scales.mass.fix(point.mass);
    for (int axis = 0; axis < 3; ++axis) {
      if (position[axis] < cut[axis]) position[axis] += simulation_box.size[axis];
      moment[axis] += scales.moment.fix(point.mass * position[axis]);
    }
    box.add(position);
  }

  void add(const Sums& other) {
    size += other.size;
    mass += other.mass;
    moment += other.moment;
    box.add(other.box);
  }

  [[nodiscard]] Vec3d centre(const Scales& scales, const SimulationBox& simulation_box) const {
    Vec3d mean = box.centre();
    for (int axis = 0; mass > 0 && axis < 3; ++axis)
      mean[axis] = scales.moment.real(moment[axis]) / scales.mass.real(mass);
    return space::wrap(simulation_box, mean);
  }
};

struct Reach {
  Row row = 0;
  double squared = 0;
};

/// One task's points.
struct Batch {
  std::span<const Point> points;
  std::span<const Row> rows;
  std::unordered_map<Row, std::size_t> index;  ///< Of each group among those of the batch.
  std::size_t first = 0;                       ///< The number of such entries in earlier batches.

  template <class Visit>
  void for_each_member(const Visit& visit) const {
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (rows[i] != no_row) visit(points[i], rows[i]);
    }
  }
};

constexpr std::size_t batch_size = 8192;
constexpr tasks::Task batch_task{"fof measure", 30.0F * batch_size};

std::vector<Batch> make_batches(std::span<const Numbered> members) {
  std::vector<Batch> batches;
  for (const auto& [tree, rows] : members) {
    for (std::size_t begin = 0; begin < rows.size(); begin += batch_size) {
      const std::size_t count = std::min(batch_size, rows.size() - begin);
      batches.push_back({tree.points().subspan(begin, count), rows.subspan(begin, count), {}});
    }
  }
  return batches;
}

/// Over all ranks.
struct Extremes {
  std::uint64_t groups = 0;
  Scales scales;
};

Extremes find_extremes(const std::vector<Batch>& batches, const comm::World& world) {
  std::array<double, 3> most{};
  auto& [groups, mass, distance] = most;
  for (const Batch& batch : batches) {
    batch.for_each_member([&most](const Point& point, Row row) {
      most = {std::max(most[0], static_cast<double>(row + 1)), std::max(most[1], point.mass),
              std::max(most[2], dot(point.position, point.position))};
    });
  }
  world.max(most);
  return {static_cast<std::uint64_t>(groups), {Scale(mass), Scale(mass * std::sqrt(distance))}};
}

/// An entry for each group in each batch. It also fills in the batches' indices.
std::vector<Occupancy> find_occupancies(std::vector<Batch>& batches, const SimulationBox& simulation_box,
                                        tasks::Scheduler& scheduler) {
  std::vector<std::vector<Occupancy>> found(batches.size());
  scheduler.for_each(batch_task, batches.size(), [&](std::size_t b, tasks::WorkerId) {
    batches[b].for_each_member([&](const Point& point, Row row) {
      const auto [entry, is_new] = batches[b].index.try_emplace(row, found[b].size());
      if (is_new) found[b].emplace_back().row = row;
      found[b][entry->second].add(point.position, simulation_box);
    });
  });
  for (std::size_t b = 1; b < batches.size(); ++b)
    batches[b].first = batches[b - 1].first + found[b - 1].size();
  return joined(found);
}

/// Calls `add(result, point, given)` for each member, with the entries of its group and batch.
template <class Result>
std::vector<Result> add_up(const std::vector<Batch>& batches, const std::vector<Vec3d>& given,
                           tasks::Scheduler& scheduler, const auto& add) {
  std::vector<Result> results(given.size());
  scheduler.for_each(batch_task, batches.size(), [&](std::size_t b, tasks::WorkerId) {
    batches[b].for_each_member([&](const Point& point, Row row) {
      const std::size_t entry = batches[b].first + batches[b].index.at(row);
      results[entry].row = row;
      add(results[entry], point, given[entry]);
    });
  });
  return results;
}

}  // namespace

Catalogue measure(std::span<const Numbered> members, const SimulationBox& simulation_box,
                  const comm::World& world, tasks::Scheduler& scheduler) {
  std::vector<Batch> batches = make_batches(members);
  const Extremes extremes = find_extremes(batches, world);
  const Scales& scales = extremes.scales;

  const std::uint64_t share = groups_per_rank(extremes.groups, world.size());
  const auto keeper_of = [&](const auto& item) { return item.row / share; };
  const Row first = std::min(extremes.groups, share * world.rank());
  std::vector<Group> groups(std::min(share, extremes.groups - first));

  const auto find_cuts = [&](const std::vector<Occupancy>& parts) {
    std::vector<Occupancy> whole(groups.size());
    for (const Occupancy& part : parts) {
      for (int axis = 0; axis < 3; ++axis) whole[part.row - first].bits[axis] |= part.bits[axis];
    }
    std::vector<Vec3d> cuts(parts.size());
    std::ranges::transform(parts, cuts.begin(), [&](const Occupancy& part) {
      return whole[part.row - first].cut(simulation_box);
    });
    return cuts;
  };
  const std::vector<Vec3d> cuts =
      ask(world, find_occupancies(batches, simulation_box, scheduler), keeper_of, find_cuts);

  const auto add_member = [&](Sums& sums, const Point& point, const Vec3d& cut) {
    sums.add(point, cut, scales, simulation_box);
  };
  const auto find_centres = [&](const std::vector<Sums>& parts) {
    std::vector<Sums> whole(groups.size());
    for (const Sums& part : parts) whole[part.row - first].add(part);
    std::ranges::transform(whole, groups.begin(), [&](const Sums& sums) {
      return Group{.size = sums.size,
                   .mass = scales.mass.real(sums.mass),
                   .centre = sums.centre(scales, simulation_box)};
    });
    std::vector<Vec3d> centres(parts.size());
    std::ranges::transform(parts, centres.begin(),
                           [&](const Sums& part) { return groups[part.row - first].centre; });
    return centres;
  };
  const std::vector<Vec3d> centres =
      ask(world, add_up<Sums>(batches, cuts, scheduler, add_member), keeper_of, find_centres);

  const std::vector<Reach> reaches =
      add_up<Reach>(batches, centres, scheduler,
                    [metric = Metric(simulation_box)](Reach& reach, const Point& point, const Vec3d& centre) {
                      reach.squared = std::max(reach.squared, metric.between(point.position, centre));
                    });
  for (const Reach& reach : joined(deliver(world, reaches, keeper_of))) {
    double& radius = groups[reach.row - first].radius;
    radius = std::max(radius, std::sqrt(reach.squared));
  }
  return {extremes.groups, first, std::move(groups)};
}

}  // namespace starling::groups
