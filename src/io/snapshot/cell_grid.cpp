#include "io/snapshot/cell_grid.hpp"

#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "space/periodic.hpp"

namespace starling::io {
namespace {

constexpr double most_cells_per_axis = 64;

struct Probe {
  Vec3d position;
  std::uint32_t region = 0;
};

/// This rank's part of a `share` of the particles, which their IDs choose.
std::vector<Probe> probes_in(const SnapshotView& view, double share, const SimulationBox& simulation_box,
                             tasks::Scheduler& scheduler) {
  Parts wanted = Parts::none();
  wanted.positions = true;
  std::vector<CellOutput> scratch(scheduler.workers(), {{}, {}, wanted});
  std::vector<std::vector<Probe>> found(scheduler.workers());
  scheduler.for_each({"snapshot", 10e3F}, view.cells.size(), [&](std::size_t i, tasks::WorkerId worker) {
    view.fill(view.cells[i], scratch[worker]);
    const auto consider = [&](const BodyOutput& p) {
      if (uniform_random(p.id) < share) found[worker].push_back({space::wrap(simulation_box, p.position)});
    };
    std::ranges::for_each(scratch[worker].gas, consider);
    std::ranges::for_each(scratch[worker].collisionless, consider);
  });
  std::vector<Probe> probes;
  for (const std::vector<Probe>& part : found) probes.insert(probes.end(), part.begin(), part.end());
  return probes;
}

}  // namespace

CellGrid::CellGrid(const SimulationBox& simulation_box, std::uint64_t particles)
    : simulation_box_(simulation_box), particles_(particles) {
  constexpr double particles_per_cell = 2048;
  const double wanted = std::max(1.0, static_cast<double>(particles) / particles_per_cell);
  const Vec3d& box = simulation_box.size;
  double edge = std::pow(wanted, -1.0 / simulation_box.dimension);
  for (int axis = 0; axis < simulation_box.dimension; ++axis)
    edge *= std::pow(box[axis], 1.0 / simulation_box.dimension);
  for (int axis = 0; axis < 3; ++axis) {
    const double most = axis < simulation_box.dimension ? most_cells_per_axis : 1;
    sides_[axis] = static_cast<int>(std::clamp(std::round(box[axis] / edge), 1.0, most));
    narrowest_[axis] = box[axis] / sides_[axis];
  }
  const Vec3d width = narrowest_;
  for (int x = 0; x < sides_.x; ++x) {
    for (int y = 0; y < sides_.y; ++y) {
      for (int z = 0; z < sides_.z; ++z)
        regions_.push_back({{(x + 0.5) * width.x, (y + 0.5) * width.y, (z + 0.5) * width.z}, width});
    }
  }
  number_cells();
}

void CellGrid::split_crowded(const SnapshotView& view, const comm::World& world,
                             tasks::Scheduler& scheduler) {
  // Every rank holds the whole index, so splitting adds no more cells than the largest grid has.
  constexpr double most_cells = most_cells_per_axis * most_cells_per_axis * most_cells_per_axis;
  const double crowd = std::max(512.0, 2 * static_cast<double>(particles_) / most_cells);
  constexpr std::uint64_t probes_in_a_crowd = 64;
  constexpr int most_halvings = 60;  // Particles may coincide, or lie outside the box.

  std::vector<Probe> probes;
  world.together([&] { probes = probes_in(view, probes_in_a_crowd / crowd, simulation_box_, scheduler); });
  for (Probe& probe : probes) probe.region = root_of(probe.position);
  std::uint32_t first = 0;  // Of the newest regions, in which all probes are.
  for (int round = 0; round < most_halvings && first < regions_.size(); ++round) {
    std::vector<std::uint64_t> counts(regions_.size() - first);
    for (const Probe& probe : probes) ++counts[probe.region - first];
    world.sum(counts);
    for (const std::uint64_t count : counts) {
      if (count > probes_in_a_crowd) halve(first);
      ++first;
    }
    std::erase_if(probes, [&](const Probe& probe) { return regions_[probe.region].axis < 0; });
    for (Probe& probe : probes) probe.region = half_of(probe.region, probe.position);
  }

  // pynbody could take a cubic number of cells for a regular grid, and then miss particles of a region.
  const std::uint32_t regular = size();
  number_cells();
  if (size() > regular && std::pow(std::round(std::cbrt(size())), 3) == size()) {
    halve(static_cast<std::uint32_t>(regions_.size()) - 1);
    number_cells();
  }
}

void CellGrid::halve(std::uint32_t region) {
  Region half{regions_[region].centre, regions_[region].width};
  int axis = 0;
  for (int other = 1; other < simulation_box_.dimension; ++other) {
    if (half.width[other] > half.width[axis]) axis = other;
  }
  regions_[region].axis = axis;
  regions_[region].next = static_cast<std::uint32_t>(regions_.size());
  half.width[axis] /= 2;
  narrowest_ = min(narrowest_, half.width);
  for (const double side : {-0.5, 0.5}) regions_.emplace_back(half).centre[axis] += side * half.width[axis];
}

void CellGrid::number_cells() {
  centres_.clear();
  for (int root = 0; root < sides_.x * sides_.y * sides_.z; ++root) number_cells_in(regions_[root]);
}

void CellGrid::number_cells_in(Region& region) {
  if (region.axis < 0) {
    region.next = size();
    centres_.push_back(region.centre);
  } else {
    number_cells_in(regions_[region.next]);
    number_cells_in(regions_[region.next + 1]);
  }
}

std::uint32_t CellGrid::root_of(const Vec3d& position) const {
  int root = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double place = position[axis] / regions_.front().width[axis];
    root = root * sides_[axis] + (place > 0 ? static_cast<int>(std::min(place, sides_[axis] - 1.0)) : 0);
  }
  return root;
}

std::uint32_t CellGrid::half_of(std::uint32_t region, const Vec3d& position) const {
  const Region& whole = regions_[region];
  return whole.next + (position[whole.axis] < whole.centre[whole.axis] ? 0 : 1);
}

std::uint32_t CellGrid::cell_of(const Vec3d& position) const {
  std::uint32_t region = root_of(position);
  while (regions_[region].axis >= 0) region = half_of(region, position);
  return regions_[region].next;
}

}  // namespace starling::io
