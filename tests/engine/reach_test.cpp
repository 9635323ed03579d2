#include "step/hydro/reach.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "physics/hydro/predicted_gas.hpp"
#include "support/random.hpp"

namespace starling::engine {
namespace {

constexpr Bin short_bin = 50;

/// A clump of moving gas whose kernels differ tenfold and change, as it is when the shortest step ends.
struct Clump {
  Cell cell;
  Summary summary;
  sph::PredictedGas predicted;

  /// `now` stands at the start of the step.
  Clump(const StepContext& now, test::Random& random) {
    const Vec3d centre = random.in_box({1, 1, 1});
    cell.region.box = {{}, {1, 1, 1}};
    cell.particles.gas().resize(1 + random.below(6));
    for (GasParticle& gas : cell.particles.gas()) {
      gas.position = centre + random.in_ball(0.1);
      gas.velocity = random.in_ball(3).as<float>();
      gas.bin = static_cast<Bin>(short_bin + random.below(3));
      gas.h = random.single(0.02, 0.2);
      gas.h_rate = random.single(-10, 10);
      gas.mass = gas.density = gas.energy = 1;
    }
    summary = summarise(now, cell, now.after);
  }

  void drift(const StepContext& now) {
    sph::drift(cell.particles.gas(), *now.physics.hydro, now.before, summary.support, predicted);
  }

  [[nodiscard]] bool is_active(std::size_t i) const { return cell.particles.gas()[i].bin == short_bin; }

  /// The most that the density loop may make of it.
  [[nodiscard]] float support(std::size_t i) const {
    return is_active(i) ? summary.due.support : predicted.support[i];
  }
};

bool may_interact(const Clump& targets, const Clump& sources, const Vec3d& shift) {
  for (std::size_t i = 0; i < targets.cell.particles.size(); ++i) {
    for (std::size_t j = 0; targets.is_active(i) && j < sources.cell.particles.size(); ++j) {
      const Vec3d offset =
          targets.predicted.points.position[i] - (sources.predicted.points.position[j] + shift);
      if (norm(offset) < std::max(targets.support(i), sources.support(j))) return true;
    }
  }
  return false;
}

std::vector<Vec3d> images_met(const Reach& reach, const Summary& other) {
  std::vector<Vec3d> shifts;
  reach.for_each_image(other, [&](const Vec3d& shift) { shifts.push_back(shift); });
  return shifts;
}

TEST(Reach, MeetsEveryImageInWhichAPairMayInteractAndFewOthers) {
  const PhysicsSettings physics{.simulation_box = {.size = {1, 1, 1}, .periodic = true},
                                .time = {0, 1, 0, 1},
                                .hydro = HydroSettings{},
                                .gravity = {}};
  StepContext now{.given = physics, .physics = physics, .timeline = time::Timeline(physics.time)};
  now.stand_at({});
  test::Random random(1);
  std::vector<Clump> clumps;
  while (clumps.size() < 100) clumps.emplace_back(now, random);

  constexpr time::Tick tick = time::ticks_in(short_bin);
  now.stand_at({tick, now.timeline.interval(0, tick).drift});
  now.before = now.timeline.clock(0, tick);
  for (Clump& clump : clumps) clump.drift(now);

  std::size_t needed = 0, met = 0;
  for (const Clump& targets : clumps) {
    if (targets.summary.lowest_gas != short_bin) continue;
    for (const Clump& sources : clumps) {
      const std::vector<Vec3d> of_cell = images_met({now, targets.summary}, sources.summary);
      const std::vector<Vec3d> of_parents = images_met({now, merge(targets.summary, clumps[0].summary)},
                                                       merge(sources.summary, clumps[1].summary));
      met += of_cell.size();
      for (const Vec3d& shift : of_cell) ASSERT_EQ(std::ranges::count(of_parents, shift), 1);
      for (int image = 0; image < 27; ++image) {
        const Vec3d shift = Vec3<int>{image % 3 - 1, image / 3 % 3 - 1, image / 9 - 1}.as<double>();
        if (!may_interact(targets, sources, shift)) continue;
        ++needed;
        ASSERT_EQ(std::ranges::count(of_cell, shift), 1);
      }
    }
  }
  EXPECT_GT(needed, 1000);
  EXPECT_LT(met, 2 * needed);
}

}  // namespace
}  // namespace starling::engine
