#include "analysis/groups/overdensity.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/groups/fixed_point.hpp"
#include "analysis/groups/routing.hpp"

namespace starling::groups {
namespace {

/// To one rank: how much of its mass lies in this sphere?
struct MassQuestion {
  int rank;
  std::uint32_t sphere;
  Vec3d centre;
  double squared_radius;
};

/// Sums the mass of this rank's particles within a sphere.
class EnclosedMass {
 public:
  EnclosedMass(const Tree& tree, const Metric& metric, const Scale& scale)
      : tree_(tree), metric_(metric), before_{0} {
    before_.reserve(tree.size() + 1);
    for (const Point& point : tree.points()) before_.push_back(before_.back() + scale.fix(point.mass));
  }

  [[nodiscard]] Fixed mass_in(const MassQuestion& sphere) const {
    Fixed mass = 0;
    tree_.descend([&](const Tree::Node& node) {
      if (metric_.gap(node.box, {sphere.centre, sphere.centre}) > sphere.squared_radius) return false;
      if (metric_.reach(node.box, sphere.centre) <= sphere.squared_radius) {
        mass += before_[node.end] - before_[node.begin];
        return false;
      }
      for (std::uint32_t i = node.begin; node.is_leaf() && i < node.end; ++i) {
        if (metric_.between(tree_.points()[i].position, sphere.centre) <= sphere.squared_radius)
          mass += before_[i + 1] - before_[i];
      }
      return true;
    });
    return mass;
  }

 private:
  const Tree& tree_;
  const Metric& metric_;
  std::vector<Fixed> before_;  ///< The mass of the points ahead of each.
};

struct RankBounds {
  int rank;
  space::Box box;
};

Scale scale_for(const Tree& matter, const comm::World& world) {
  double heaviest = 0;
  for (const Point& point : matter.points()) heaviest = std::max(heaviest, point.mass);
  world.max({&heaviest, 1});
  return Scale(heaviest);
}

}  // namespace

void fit_spheres(std::span<Sphere> spheres, const Tree& matter, const Metric& metric,
                 const comm::World& world, tasks::Scheduler& scheduler) {
  const Scale scale = scale_for(matter, world);
  const EnclosedMass enclosed(matter, metric, scale);
  std::vector<RankBounds> ranks;
  if (matter.size() > 0) ranks.push_back({world.rank(), matter.root().box});
  ranks = world.all_gather(ranks);

  const auto answer = [&](const std::vector<MassQuestion>& asked) {
    constexpr std::size_t most_tasks = 256;
    const std::size_t count = std::min(asked.size(), most_tasks);
    std::vector<Fixed> masses(asked.size());
    scheduler.for_each({"haloes", 20e3F}, count, [&](std::size_t task, tasks::WorkerId) {
      for (std::size_t i = task; i < asked.size(); i += count) masses[i] = enclosed.mass_in(asked[i]);
    });
    return masses;
  };
  std::vector<std::uint32_t> moving(spheres.size());
  std::iota(moving.begin(), moving.end(), 0);
  std::vector<Fixed> masses(spheres.size());
  for (std::uint64_t left = 1; left > 0;) {
    std::vector<MassQuestion> questions;
    for (const std::uint32_t i : moving) {
      const Vec3d& centre = spheres[i].centre;
      const double squared = spheres[i].radius() * spheres[i].radius();
      masses[i] = 0;
      for (const auto& [rank, box] : ranks) {
        if (metric.gap(box, {centre, centre}) <= squared) questions.push_back({rank, i, centre, squared});
      }
    }
    const std::vector<Fixed> parts =
        ask(world, questions, [](const MassQuestion& one) { return one.rank; }, answer);
    for (std::size_t k = 0; k < parts.size(); ++k) masses[questions[k].sphere] += parts[k];
    std::erase_if(moving, [&](std::uint32_t i) {
      return std::exchange(spheres[i].mass, scale.real(masses[i])) == scale.real(masses[i]);
    });
    left = moving.size();
    world.sum({&left, 1});
  }
}

}  // namespace starling::groups
