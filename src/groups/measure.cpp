#include "groups/measure.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include "groups/routing.hpp"
#include "io/species.hpp"

namespace starling::groups {
namespace {

/// Sums are of integers, so their order does not matter.
using Fixed = __int128;

/// Turns values up to a bound into integers of 80 bits, which leaves room to add 2^46 of them.
class Scale {
 public:
  explicit Scale(double bound) : factor_(bound > 0 ? std::ldexp(1.0, 80 - std::ilogb(bound)) : 1) {}

  [[nodiscard]] Fixed fix(double value) const { return static_cast<Fixed>(value * factor_); }
  [[nodiscard]] double real(Fixed sum) const { return static_cast<double>(sum) / factor_; }

 private:
  double factor_;
};

struct Scales {
  Scale mass, moment;
};

/// Over some of a group's members.
struct Sums {
  Row row = 0;
  std::int64_t size = 0;
  Fixed mass = 0;
  Vec3<Fixed> moment, low_mass;  ///< The latter is that in the lower half of the box, along each axis.
  space::Box box;

  void add(const Point& point, const Scales& scales, const Domain& domain) {
    const Fixed weight = scales.mass.fix(point.mass);
    ++size;
    mass += weight;
    for (int axis = 0; axis < 3; ++axis) {
      moment[axis] += scales.moment.fix(point.mass * point.position[axis]);
      if (point.position[axis] < domain.size[axis] / 2) low_mass[axis] += weight;
    }
    box.add(point.position);
  }

  void add(const Sums& other) {
    size += other.size;
    mass += other.mass;
    moment += other.moment;
    low_mass += other.low_mass;
    box.add(other.box);
  }

  /// A group that spans over half of a periodic box is taken to lie across its face.
  [[nodiscard]] Vec3d centre(const Scales& scales, const Domain& domain) const {
    if (mass == 0) return box.centre();
    Vec3d mean;
    for (int axis = 0; axis < 3; ++axis) {
      const double side = domain.size[axis];
      const bool straddles = domain.periodic && box.sides()[axis] > side / 2;
      const double carried = straddles ? side * scales.mass.real(low_mass[axis]) : 0;
      mean[axis] = (scales.moment.real(moment[axis]) + carried) / scales.mass.real(mass);
    }
    return io::wrapped(mean, domain);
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

/// Also fills in each batch's index.
std::vector<Sums> add_up(std::vector<Batch>& batches, const Scales& scales, const Domain& domain,
                         tasks::Scheduler& scheduler) {
  std::vector<std::vector<Sums>> sums(batches.size());
  scheduler.for_each(batch_task, batches.size(), [&](std::size_t b, tasks::WorkerId) {
    batches[b].for_each_member([&](const Point& point, Row row) {
      const auto [entry, is_new] = batches[b].index.try_emplace(row, sums[b].size());
      if (is_new) sums[b].emplace_back().row = row;
      sums[b][entry->second].add(point, scales, domain);
    });
  });
  for (std::size_t b = 1; b < batches.size(); ++b)
    batches[b].first = batches[b - 1].first + sums[b - 1].size();
  return joined(sums);
}

/// `centres` and the result have an entry for each of add_up()'s.
std::vector<Reach> find_reaches(const std::vector<Batch>& batches, const std::vector<Vec3d>& centres,
                                const Metric& metric, tasks::Scheduler& scheduler) {
  std::vector<Reach> reaches(centres.size());
  scheduler.for_each(batch_task, batches.size(), [&](std::size_t b, tasks::WorkerId) {
    batches[b].for_each_member([&](const Point& point, Row row) {
      const std::size_t entry = batches[b].first + batches[b].index.at(row);
      reaches[entry] = {row,
                        std::max(reaches[entry].squared, metric.between(point.position, centres[entry]))};
    });
  });
  return reaches;
}

}  // namespace

Catalogue measure(std::span<const Numbered> members, const Domain& domain, const comm::World& world,
                  tasks::Scheduler& scheduler) {
  std::vector<Batch> batches = make_batches(members);
  const Extremes extremes = find_extremes(batches, world);
  const Scales& scales = extremes.scales;

  const std::uint64_t share = extremes.groups / world.size() + 1;
  const auto keeper_of = [&](const auto& item) { return item.row / share; };
  const Row first = std::min(extremes.groups, share * world.rank());
  std::vector<Group> groups(std::min(share, extremes.groups - first));

  const auto find_centres = [&](const std::vector<Sums>& parts) {
    std::vector<Sums> whole(groups.size());
    for (const Sums& part : parts) whole[part.row - first].add(part);
    std::ranges::transform(whole, groups.begin(), [&](const Sums& sums) {
      return Group{
          .size = sums.size, .mass = scales.mass.real(sums.mass), .centre = sums.centre(scales, domain)};
    });
    std::vector<Vec3d> centres(parts.size());
    std::ranges::transform(parts, centres.begin(),
                           [&](const Sums& part) { return groups[part.row - first].centre; });
    return centres;
  };
  const std::vector<Vec3d> centres =
      ask(world, add_up(batches, scales, domain, scheduler), keeper_of, find_centres);

  const std::vector<Reach> reaches = find_reaches(batches, centres, Metric(domain), scheduler);
  for (const Reach& reach : joined(deliver(world, reaches, keeper_of))) {
    double& radius = groups[reach.row - first].radius;
    radius = std::max(radius, std::sqrt(reach.squared));
  }
  return {extremes.groups, first, std::move(groups)};
}

}  // namespace starling::groups
