#include "sph/view.hpp"

#include <algorithm>

#include "sph/thermodynamics.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sph/view.cpp"
#include <hwy/foreach_target.h>

#include "time/leapfrog-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {
namespace {

using namespace time::HWY_NAMESPACE;

/// An active particle's list reaches this much past its predicted support, so that it serves the whole solve
/// for h. Each per cent makes the loops three per cent longer; too little makes batches search twice.
constexpr float list_margin = 1.02F;

/// Unlike max(), it keeps a NaN on every processor.
HWY_INLINE Floats at_least(Floats value, Floats floor) { return select(value < floor, floor, value); }

HWY_INLINE Floats to_dimension(const Kernel& kernel, Floats length) {
  return kernel.dimension == 3 ? length * length * length
                               : (kernel.dimension == 2 ? length * length : length);
}

}  // namespace

void fill_view(std::span<const GasParticle> gas, const HydroSettings& hydro, const time::Clock& clock,
               float max_support, View& view) {
  const float support_ratio = hydro.kernel.support_ratio;
  const float least = support_ratio * hydro.h_min;
  const float most = std::min(support_ratio * hydro.h_max, max_support);
  const ClockTables tables(clock);
  for (std::size_t i = 0; i < gas.size(); i += width) {
    ParticleLanes lanes(gas, i, tables);
    Positions position = lanes.position();
    Vectors velocity = lanes.velocity();
    const Floats mass = lanes.four(&GasParticle::gravity).d, h = lanes.four(&GasParticle::acceleration).d;
    auto [h_rate, evolved, energy_rate, old_density] = lanes.four(&GasParticle::h_rate);

    const Floats stretch = stretch_by(h_rate * lanes.drift_so_far());
    const Floats predicted = at_least(support_ratio * (h * stretch), least);
    const Floats support = select(predicted > most, most, predicted);
    const Floats density = old_density / to_dimension(hydro.kernel, stretch);
    Floats energy = evolved + energy_rate * lanes.drift_so_far();
    if (evolves_entropy(hydro))
      energy *= each_lane(density, [&](float lane) { return energy_per_entropy(hydro, lane); });
    energy = at_least(energy, hydro.min_energy);
    const Mask is_idle = lanes.bin() > static_cast<float>(clock.active);

    store(position.x, &view.points.position.x[i]);
    store(position.y, &view.points.position.y[i]);
    store(position.z, &view.points.position.z[i]);
    store(select(is_idle, support, min(list_margin * support, most)), &view.points.reach[i]);
    store(support, &view.support[i]);
    Quads switches = lanes.four(&GasParticle::grad_h);
    store(switches, &view.switches[i]);
    store(switches.c, &view.old_viscosity[i]);
    store({velocity.x, velocity.y, velocity.z, mass}, &view.motion[i]);
    store({density, energy, sqrt(hydro.gamma * (hydro.gamma - 1) * energy), lanes.bin()}, &view.thermal[i]);
  }
}

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::sph {

HWY_EXPORT(fill_view);

void drift(std::span<const GasParticle> gas, const HydroSettings& hydro, const time::Clock& clock,
           float max_support, View& view) {
  view.points.resize(static_cast<std::uint32_t>(gas.size()));
  simd::resize_to_vectors(gas.size(), view.support, view.motion, view.thermal, view.old_viscosity,
                          view.switches);
  view.outgrown = {};
  view.growth = 1;
  HWY_DYNAMIC_DISPATCH(fill_view)(gas, hydro, clock, max_support, view);
  view.points.measure();
}

}  // namespace starling::sph
#endif
