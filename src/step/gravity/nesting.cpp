#include "step/gravity/nesting.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "physics/gravity/gravity.hpp"
#include "space/periodic.hpp"

namespace starling::engine {
namespace {

constexpr std::size_t most_depth = 12;

/// Steps with a lower share of active particles are spared the search.
constexpr double least_active_share = 1.0 / 32;

/// A mesh's spacing is at least this share of the separation that its particles have at the mean density.
constexpr double least_spacing = 0.45;

/// A mesh pays if at least this share of its light particles is active.
constexpr double least_target_share = 0.25;

/// The most points for so many targets. A small mesh is limited by its time, and a large one by its memory.
double most_points(double targets) { return std::min(48 * targets, 16 * targets + 1e6); }

/// The next even number that has no prime factors but those that FFTW is fast with.
int smooth_side(double least) {
  for (int side = 2 * static_cast<int>(std::ceil(least / 2));; side += 2) {
    int rest = side;
    for (const int prime : {2, 3, 5, 7}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return side;
  }
}

}  // namespace

void Nesting::choose() {
  meshes_.clear();
  const Summary& whole = domain_.tree.whole();
  if (!now_.physics.has_mesh() ||
      static_cast<double>(whole.due.updates) < least_active_share * static_cast<double>(whole.count))
    return;
  const std::vector<Demand> demand = survey_demand();
  while (meshes_.size() < most_depth && demand[meshes_.size()].targets > 0)
    meshes_.push_back(mesh_around(demand[meshes_.size()].box, meshes_.size() + 1));

  const auto pays = [&](std::size_t level) {
    return std::pow(meshes_[level].side, 3) <= most_points(demand[level].targets) &&
           demand[level].targets >= least_target_share * demand[level].particles;
  };
  // If the deepest fills the box, this is no zoom, and a coarse mesh is the user's way to save memory.
  const auto drop_useless = [&] {
    while (!meshes_.empty() && (meshes_.back().fills_box || !pays(meshes_.size() - 1))) meshes_.pop_back();
  };
  drop_useless();
  if (meshes_.empty()) return;
  // Each mesh needs the coarser ones. One that would be too large shrinks to the targets of the next.
  for (std::size_t level = meshes_.size() - 1; level-- > 0;) {
    if (!pays(level)) meshes_[level] = mesh_around(meshes_[level + 1].targets, level + 1);
  }
  survey_sources();
  drop_useless();
}

std::size_t Nesting::wanted_depth(const Summary& cell) const {
  if (!(cell.mass > 0)) return 0;
  const double share = cell.mass / static_cast<double>(cell.count) / domain_.tree.whole().mass;
  double spacing = 0.5 / now_.physics.gravity->mesh_side / least_spacing;
  std::size_t depth = 0;
  while (depth < most_depth && spacing * spacing * spacing >= share) {
    spacing /= 2;
    ++depth;
  }
  return depth;
}

// The light particles may lie across a face of the box. So they are bounded twice, about the box's centre and
// about its corner, and each axis takes the narrower.
std::vector<Nesting::Demand> Nesting::survey_demand() const {
  const SimulationBox& simulation_box = now_.physics.simulation_box;
  std::array<std::array<space::Box, 2>, most_depth> boxes{};
  std::array<std::uint64_t, 2 * most_depth> counts{};
  const std::span targets = std::span(counts).first(most_depth),
                  particles = std::span(counts).last(most_depth);
  for (const CellId id : domain_.tree.own_cells()) {
    const Summary::Due& due = domain_.tree[id].due;
    for (std::size_t level = wanted_depth(domain_.tree[id]); level-- > 0;) {
      particles[level] += domain_.tree[id].count;
      if (domain_.tree[id].lowest > now_.before.active) continue;
      targets[level] += due.updates;
      for (std::size_t frame = 0; frame < 2; ++frame) {
        const Vec3d place = due.box.centre() + simulation_box.size * (0.5 * static_cast<double>(frame));
        boxes[level][frame].add(due.box.shifted(space::shift_into_box(simulation_box, place)));
      }
    }
  }
  runtime_.world.sum(counts);
  std::vector<Demand> demand(most_depth);
  if (targets[0] == 0) return demand;

  std::vector<double> ends;
  for (const auto& frames : boxes) {
    for (const auto& [low, high] : frames)
      ends.insert(ends.end(), {-low.x, -low.y, -low.z, high.x, high.y, high.z});
  }
  runtime_.world.max(ends);
  auto next_box = [end = ends.cbegin()]() mutable {
    end += 6;
    return space::Box{{-end[-6], -end[-5], -end[-4]}, {end[-3], end[-2], end[-1]}};
  };
  for (std::size_t level = 0; level < most_depth; ++level) {
    space::Box box = next_box();
    const space::Box cornered = next_box();
    for (int axis = 0; axis < 3; ++axis) {
      if (!(cornered.sides()[axis] < box.sides()[axis])) continue;
      box.low[axis] = cornered.low[axis];
      box.high[axis] = cornered.high[axis];
    }
    demand[level] = {box, static_cast<double>(targets[level]), static_cast<double>(particles[level])};
  }
  return demand;
}

NestedMesh Nesting::mesh_around(const space::Box& targets, std::size_t depth) const {
  const double box = now_.physics.simulation_box.size.x;
  const double whole_side = std::ldexp(now_.physics.gravity->mesh_side, static_cast<int>(depth));
  const double spacing = box / whole_side;
  // The margin takes in the cells at the rim, whose heavy particles make them ask for less.
  NestedMesh mesh{.targets = targets.widened(spacing),
                  .band = {truncation(depth)->cut, truncation(depth - 1)->cut}};
  mesh.side = smooth_side(mesh.sources().longest_side() / spacing);
  mesh.fills_box = mesh.side >= whole_side;
  if (mesh.fills_box) mesh.side = static_cast<int>(whole_side);
  mesh.period = mesh.side * spacing;
  return mesh;
}

// A mesh knows no softening, so no kernel that reaches its targets may be wider than its cut.
void Nesting::survey_sources() {
  const double mass_unit = domain_.tree.whole().mass * 0x1p-52;
  std::vector<std::uint64_t> sums(2 * meshes_.size());
  const std::span masses = std::span(sums).first(meshes_.size()),
                  too_soft = std::span(sums).last(meshes_.size());
  for (const CellId id : domain_.tree.own_cells()) {
    const float softening = domain_.forest.nodes()[id].softening;
    for (std::size_t level = 0; level < meshes_.size(); ++level) {
      const NestedMesh& mesh = meshes_[level];
      if (!is_near(mesh, id, mesh.band.outer_cut)) continue;
      masses[level] += static_cast<std::uint64_t>(std::ceil(domain_.tree[id].mass / mass_unit));
      too_soft[level] += softening > mesh.band.cut && is_near(mesh, id, softening) ? 1 : 0;
    }
  }
  runtime_.world.sum(sums);
  for (std::size_t level = 0; level < meshes_.size(); ++level) {
    meshes_[level].mass = mass_unit * static_cast<double>(masses[level]);
    if (too_soft[level] > 0) meshes_.resize(level);
  }
}

bool Nesting::is_near(const NestedMesh& mesh, CellId id, double reach) const {
  bool found = mesh.fills_box;
  space::for_each_image(now_.physics.simulation_box, domain_.tree[id].box.at(now_.since_rebuild),
                        mesh.targets.widened(reach), [&](const Vec3d&) { found = true; });
  return found;
}

std::size_t Nesting::depth_of(CellId id) const {
  const space::Box& due = domain_.tree[id].due.box;
  const auto serves = [&](const NestedMesh& mesh) {
    const space::Box box = due.shifted(shift_towards(mesh, due.centre()));
    return mesh.fills_box || (mesh.targets.contains(box.low) && mesh.targets.contains(box.high));
  };
  return std::ranges::find_if_not(meshes_, serves) - meshes_.begin();
}

std::optional<fmm::Truncation> Nesting::truncation(std::size_t depth) const {
  std::optional<fmm::Truncation> range =
      gravity::truncation(*now_.physics.gravity, now_.physics.simulation_box);
  if (range) range->cut /= static_cast<float>(1U << depth);
  return range;
}

Vec3d Nesting::shift_towards(const NestedMesh& mesh, const Vec3d& point) const {
  const SimulationBox& simulation_box = now_.physics.simulation_box;
  if (mesh.fills_box) return {};
  return space::shift_into_box(simulation_box, point - mesh.targets.centre() + simulation_box.size * 0.5);
}

}  // namespace starling::engine
