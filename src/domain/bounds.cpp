#include "domain/bounds.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "domain/bounds.cpp"
#include <hwy/foreach_target.h>

#include "time/leapfrog-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::engine::HWY_NAMESPACE {
namespace {

using namespace time::HWY_NAMESPACE;

struct BoxLanes {
  Extremes x, y, z;

  HWY_INLINE BoxLanes() {}  // NOLINT(modernize-use-equals-default): that one would be built for no target.

  HWY_INLINE void add(const Positions& point) {
    x.add(point.x, point.x);
    y.add(point.y, point.y);
    z.add(point.z, point.z);
  }

  HWY_INLINE void add(const Positions& centre, const Doubles& half_side) {
    x.add(centre.x - half_side, centre.x + half_side);
    y.add(centre.y - half_side, centre.y + half_side);
    z.add(centre.z - half_side, centre.z + half_side);
  }

  [[nodiscard]] HWY_INLINE space::Box box() const {
    return {{x.low(), y.low(), z.low()}, {x.high(), y.high(), z.high()}};
  }
};

/// The largest that sph::drift() can predict before the particles' steps end.
HWY_INLINE Floats largest_support(const ParticleLanes<GasParticle>& gas, const HydroSettings& hydro) {
  const Floats h = gas.four(&GasParticle::acceleration).d;
  const Floats stretch = stretch_by(gas.four(&GasParticle::h_rate).a * gas.whole_drift());
  return min(max(hydro.kernel.support_ratio * max(h * stretch, h), hydro.least_support()),
             hydro.most_support());
}

/// Makes a box hold what leapfrog.hpp predicts over some `drift`, which rounds the velocities in another way.
space::Box with_slack(const space::Box& box, const space::Box& velocities, double drift) {
  constexpr double rounding = 4 * double{std::numeric_limits<float>::epsilon()};
  const Vec3d slack = (rounding * drift) * max(velocities.high, Vec3d{} - velocities.low);
  return {box.low - slack, box.high + slack};
}

template <class Particle>
void add_species(std::span<const Particle> particles, const std::optional<HydroSettings>& hydro,
                 const ClockTables& tables, const NextStep& next, Bounds& bounds) {
  if (particles.empty()) return;
  BoxLanes positions, velocities, kernels, due;
  Extremes squared_gravity;
  Floats support = 0.0F, due_support = 0.0F, drift = 0.0F;
  for (std::size_t i = 0; i < particles.size(); i += width) {
    ParticleLanes lanes(particles, i, tables);
    Positions position = lanes.position();
    Vectors velocity = lanes.drift_velocity();
    const Mask is_due = lanes.bin() < static_cast<float>(next.active + 1);
    drift = max(drift, abs(lanes.drift_so_far()));
    positions.add(position);
    velocities.add(widen(velocity));
    if constexpr (std::is_same_v<Particle, GasParticle>) {
      if (hydro) {
        const Floats largest = largest_support(lanes, *hydro);
        kernels.add(position, widen(largest));
        support = max(largest, support);
        due_support = max(keep(is_due, largest), due_support);
      }
    }
    if (!any(is_due)) continue;
    Doubles hidden = widen(select(is_due, 0.0F, -std::numeric_limits<float>::infinity()));
    due.add(position + static_cast<float>(next.ahead) * velocity, hidden);
    auto [x, y, z] = widen(lanes.four(&Body::gravity).vector());
    squared_gravity.add(x * x + y * y + z * z - hidden, hidden);
  }
  const space::Box speeds = velocities.box();
  bounds.positions.add(with_slack(positions.box(), speeds, highest(drift)));
  bounds.velocities.add(with_slack(speeds, speeds, 1));
  bounds.kernels.add(with_slack(kernels.box(), speeds, highest(drift)));
  bounds.due.add(with_slack(due.box(), speeds, highest(drift) + next.ahead));
  bounds.support = std::max(bounds.support, highest(support));
  bounds.due_support = std::max(bounds.due_support, highest(due_support));
  bounds.least_due_gravity = std::min(bounds.least_due_gravity, std::sqrt(squared_gravity.low()));
}

}  // namespace

Bounds measure(const Particles& particles, const std::optional<HydroSettings>& hydro,
               const time::Clock& clock, const NextStep& next) {
  const ClockTables tables(clock);
  Bounds bounds;
  add_species(std::span(particles.gas()), hydro, tables, next, bounds);
  add_species(std::span(particles.collisionless()), hydro, tables, next, bounds);
  add_species(std::span(particles.stellar()), hydro, tables, next, bounds);
  return bounds;
}

}  // namespace starling::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::engine {

HWY_EXPORT(measure);

Bounds bounds_of(const Particles& particles, const std::optional<HydroSettings>& hydro,
                 const time::Clock& clock, const NextStep& next) {
  return HWY_DYNAMIC_DISPATCH(measure)(particles, hydro, clock, next);
}

}  // namespace starling::engine
#endif
