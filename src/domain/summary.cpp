#include "domain/summary.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "domain/bounds.hpp"
#include "domain/domain.hpp"
#include "domain/runtime.hpp"
#include "module/step_plan.hpp"

namespace starling::engine {
namespace {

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

Summary summarise(const StepContext& now, Cell& cell, const time::Clock& clock) {
  Summary summary{.box = {}, .count = cell.particles.size(), .gas_count = cell.particles.gas().size()};
  cell.in_bin = {};
  const auto tally = [&](const auto& body) {
    prefetch_ahead(body);
    summary.lowest = std::min(summary.lowest, body.bin);
    summary.highest = std::max(summary.highest, body.bin);
    summary.mass += body.mass;
    ++cell.in_bin[body.bin];
  };
  std::ranges::for_each(cell.particles.gas(), tally);
  summary.lowest_gas = summary.lowest;
  std::ranges::for_each(cell.particles.collisionless(), tally);
  for (const Body& body : cell.particles.stellar()) {
    tally(body);
    summary.lowest_stellar = std::min(summary.lowest_stellar, body.bin);
  }
  if (const StepPlan* plan = now.physics.plan.get(); plan != nullptr && plan->star_formation_rate) {
    const RowsView rows = cell.particles.gas().rows();
    const std::size_t place = plan->schema[*plan->star_formation_rate].place[GasParticle::species];
    for (std::size_t i = 0; i < summary.gas_count; ++i)
      summary.star_formation_rate += std::max(rows[i][place], 0.0F);
  }

  const time::Tick tick = std::clamp(time::step_end(summary.lowest, clock.last), now.tick, time::last_tick);
  const NextStep next{time::highest_active_bin(tick), now.timeline.interval(now.tick, tick).drift};
  const Bounds bounds = bounds_of(cell.particles, now.physics.hydro, clock, next);
  const std::uint32_t updates = std::reduce(cell.in_bin.begin(), cell.in_bin.begin() + next.active + 1);
  const double spread =
      bounds.velocities.longest_side() * (now.since_rebuild + next.ahead) / cell.region.box.longest_side();
  summary.due = {.tick = tick,
                 .updates = updates,
                 .box = bounds.due,
                 .loss = 2 * std::min(1.0, spread) * updates,
                 .least_gravity = static_cast<float>(bounds.least_due_gravity),
                 .support = cell.headroom * bounds.due_support};
  summary.box = space::MovingBox::measured(bounds.positions, bounds.velocities, now.since_rebuild);
  summary.kernels = space::MovingBox::measured(bounds.kernels, bounds.velocities, now.since_rebuild).at_epoch;
  summary.support = std::max(summary.due.support, bounds.support);
  return summary;
}

Summary merge(const Summary& a, const Summary& b) {
  Summary merged{.box = a.box,
                 .kernels = a.kernels,
                 .mass = a.mass + b.mass,
                 .star_formation_rate = a.star_formation_rate + b.star_formation_rate,
                 .count = a.count + b.count,
                 .gas_count = a.gas_count + b.gas_count,
                 .support = std::max(a.support, b.support),
                 .lowest = std::min(a.lowest, b.lowest),
                 .lowest_gas = std::min(a.lowest_gas, b.lowest_gas),
                 .lowest_stellar = std::min(a.lowest_stellar, b.lowest_stellar),
                 .highest = std::max(a.highest, b.highest),
                 .unsettled = a.unsettled || b.unsettled,
                 .due = earlier(a.due, b.due)};
  merged.box.add(b.box);
  merged.kernels.add(b.kernels);
  return merged;
}

std::array<std::uint64_t, time::no_bin> count_by_bin(const Runtime& runtime, const Domain& domain) {
  using Counts = std::array<std::uint64_t, time::no_bin>;
  const std::span<const CellId> own = domain.tree.own_cells();
  const std::vector by_worker = runtime.scheduler.tally<Counts>(
      {.kind = "plan", .cost = 100}, own.size(), [&](std::size_t i, Counts& mine) {
        for (Bin bin = domain.tree[own[i]].lowest; bin <= domain.tree[own[i]].highest; ++bin)
          mine[bin] += domain.cell(own[i]).in_bin[bin];
      });
  Counts counts{};
  for (const Counts& some : by_worker) std::ranges::transform(counts, some, counts.begin(), std::plus());
  runtime.world.sum(counts);
  return counts;
}

}  // namespace starling::engine
