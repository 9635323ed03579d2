#include "engine/summary.hpp"

#include <algorithm>

#include "engine/rank.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {
namespace {

Summary::Due next_step(const Rank& rank, const Cell& cell, const Summary& summary, const time::Clock& clock) {
  Summary::Due due{
      .tick = std::clamp(time::step_end(summary.lowest, clock.last), rank.now.tick, time::last_tick)};
  const Bin active = time::highest_active_bin(due.tick);
  const double ahead = rank.timeline.interval(rank.now.tick, due.tick).drift;
  double least_squared_gravity = std::numeric_limits<double>::infinity();
  cell.particles.for_each([&](const auto& particle) {
    if (particle.bin > active) return;
    ++due.updates;
    const Vec3d gravity = particle.gravity.template as<double>();
    least_squared_gravity = std::min(least_squared_gravity, dot(gravity, gravity));
    due.box.add(time::predict_position(particle, clock) +
                ahead * time::drift_velocity(particle, clock).template as<double>());
  });
  due.least_gravity = static_cast<float>(std::sqrt(least_squared_gravity));
  const double spread =
      summary.box.velocity.longest_side() * (rank.now.since_rebuild + ahead) / cell.region.box.longest_side();
  due.loss = 2 * std::min(1.0, spread) * static_cast<double>(due.updates);
  return due;
}

Summary::Due earlier(const Summary::Due& a, const Summary::Due& b) {
  if (a.tick != b.tick) return a.tick < b.tick ? a : b;
  Summary::Due both{a.tick,
                    a.updates + b.updates,
                    a.box,
                    a.loss + b.loss,
                    std::min(a.least_gravity, b.least_gravity),
                    std::max(a.support, b.support)};
  both.box.add(b.box);
  return both;
}

}  // namespace

Summary summarise(const Rank& rank, Cell& cell, const time::Clock& clock) {
  Summary summary{.box = {}, .count = cell.particles.size(), .gas_count = cell.particles.gas.size()};
  space::Box positions, velocities;
  cell.in_bin = {};
  const auto add = [&](const auto& particle) {
    const Vec3d position = time::predict_position(particle, clock);
    positions.add(position);
    velocities.add(time::drift_velocity(particle, clock).template as<double>());
    summary.lowest = std::min(summary.lowest, particle.bin);
    summary.highest = std::max(summary.highest, particle.bin);
    summary.mass += particle.mass;
    ++cell.in_bin[particle.bin];
    return position;
  };
  space::Box kernels;
  std::array<float, time::no_bin> supports{};
  for (const GasParticle& gas : cell.particles.gas) {
    const Vec3d position = add(gas);
    if (!rank.physics.hydro) continue;
    const float support = sph::largest_support(gas, *rank.physics.hydro, clock);
    kernels.add(space::Box{position, position}.widened(support));
    supports[gas.bin] = std::max(supports[gas.bin], support);
  }
  summary.lowest_gas = summary.lowest;
  std::ranges::for_each(cell.particles.dark, add);

  summary.box = space::MovingBox::measured(positions, velocities, rank.now.since_rebuild);
  summary.kernels = space::MovingBox::measured(kernels, velocities, rank.now.since_rebuild).at_epoch;
  summary.due = next_step(rank, cell, summary, clock);
  const std::size_t due_bins =
      std::min<std::size_t>(time::highest_active_bin(summary.due.tick) + 1, supports.size());
  summary.due.support = cell.headroom * std::ranges::max(std::span(supports).first(due_bins));
  summary.support = std::max(summary.due.support, std::ranges::max(supports));
  return summary;
}

Summary merge(const Summary& a, const Summary& b) {
  Summary merged{.box = a.box,
                 .kernels = a.kernels,
                 .mass = a.mass + b.mass,
                 .count = a.count + b.count,
                 .gas_count = a.gas_count + b.gas_count,
                 .support = std::max(a.support, b.support),
                 .lowest = std::min(a.lowest, b.lowest),
                 .lowest_gas = std::min(a.lowest_gas, b.lowest_gas),
                 .highest = std::max(a.highest, b.highest),
                 .unsettled = a.unsettled || b.unsettled,
                 .due = earlier(a.due, b.due)};
  merged.box.add(b.box);
  merged.kernels.add(b.kernels);
  return merged;
}

std::array<std::uint64_t, time::no_bin> count_by_bin(const Rank& rank) {
  std::array<std::uint64_t, time::no_bin> counts{};
  for (const CellId id : rank.atlas.own_cells()) {
    for (Bin bin = rank.atlas[id].lowest; bin <= rank.atlas[id].highest; ++bin)
      counts[bin] += rank.cell(id).in_bin[bin];
  }
  rank.world.sum(counts);
  return counts;
}

}  // namespace starling::engine
