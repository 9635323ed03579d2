#include "engine/summary.hpp"

#include <algorithm>
#include <array>

#include "engine/rank.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {
namespace {

Summary::Due next_step(const Rank& rank, const Cell& cell, const Summary& summary, const time::Clock& clock) {
  const time::Tick tick =
      std::clamp(time::step_end(summary.lowest, clock.last), rank.now.tick, time::last_tick);
  const std::uint64_t updates = summary.expected_updates(time::highest_active_bin(tick));
  const double drift = rank.now.since_rebuild + rank.timeline.interval(rank.now.tick, tick).drift;
  const double spread = summary.box.velocity.longest_side() * drift / cell.region.box.longest_side();
  return {tick, updates, 2 * std::min(1.0, spread) * static_cast<double>(updates)};
}

Summary::Due earlier(const Summary::Due& a, const Summary::Due& b) {
  if (a.tick != b.tick) return a.tick < b.tick ? a : b;
  return {a.tick, a.updates + b.updates, a.loss + b.loss};
}

}  // namespace

Summary summarise(const Rank& rank, const Cell& cell, const time::Clock& clock) {
  Summary summary{.box = {}, .count = cell.particles.size(), .gas_count = cell.particles.gas.size()};
  space::Box positions, velocities;
  double least_squared_gravity = std::numeric_limits<double>::infinity();
  std::array<std::uint32_t, time::no_bin> in_bin{};
  const auto add = [&](const auto& particle) {
    const Vec3f velocity = time::drift_velocity(particle, clock);
    const Vec3d gravity = particle.gravity.template as<double>();
    positions.add(time::predict_position(particle, clock));
    velocities.add(velocity.as<double>());
    least_squared_gravity = std::min(least_squared_gravity, dot(gravity, gravity));
    summary.lowest = std::min(summary.lowest, particle.bin);
    summary.highest = std::max(summary.highest, particle.bin);
    summary.mass += particle.mass;
    ++in_bin[particle.bin];
  };
  std::ranges::for_each(cell.particles.gas, add);
  summary.lowest_gas = summary.lowest;
  std::ranges::for_each(cell.particles.dark, add);

  summary.box = space::MovingBox::measured(positions, velocities, rank.now.since_rebuild);
  summary.count_in_lowest = in_bin[summary.lowest];
  if (const auto& hydro = rank.physics.hydro) {
    summary.support = cell.headroom * sph::largest_support(cell.particles.gas, hydro->kernel, clock);
  }
  summary.least_gravity = static_cast<float>(std::sqrt(least_squared_gravity));
  summary.due = next_step(rank, cell, summary, clock);
  return summary;
}

Summary merge(const Summary& a, const Summary& b) {
  const Bin lowest = std::min(a.lowest, b.lowest);
  Summary merged{.box = a.box,
                 .mass = a.mass + b.mass,
                 .count = a.count + b.count,
                 .gas_count = a.gas_count + b.gas_count,
                 .count_in_lowest = (a.lowest == lowest ? a.count_in_lowest : 0) +
                                    (b.lowest == lowest ? b.count_in_lowest : 0),
                 .support = std::max(a.support, b.support),
                 .least_gravity = std::min(a.least_gravity, b.least_gravity),
                 .lowest = lowest,
                 .lowest_gas = std::min(a.lowest_gas, b.lowest_gas),
                 .highest = std::max(a.highest, b.highest),
                 .unsettled = a.unsettled || b.unsettled,
                 .due = earlier(a.due, b.due)};
  merged.box.add(b.box);
  return merged;
}

}  // namespace starling::engine
