#include "physics/hydro/predicted_gas.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "physics/hydro/predicted_gas.cpp"
#include <hwy/foreach_target.h>
#include <cstring>

#include "physics/hydro/loops/kernel-inl.hpp"
#include "physics/hydro/thermodynamics-inl.hpp"
#include "time/leapfrog-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {
namespace {

using namespace time::HWY_NAMESPACE;

/// An active particle's list reaches this much past its predicted support, so that it serves the whole solve
/// for h. Each per cent makes the loops three per cent longer; too little makes batches search twice.
constexpr float list_margin = 1.02F;

}  // namespace

void fill_prediction(std::span<const GasParticle> gas, const HydroSettings& hydro, const time::Clock& clock,
                     float max_support, PredictedGas& predicted) {
  const float support_ratio = hydro.kernel.support_ratio;
  const float least = hydro.least_support();
  const float most = std::min(hydro.most_support(), max_support);
  const ClockTables tables(clock);
  for (std::size_t i = 0; i < gas.size(); i += width) {
    ParticleLanes lanes(gas, i, tables);
    Positions position = lanes.position();
    Vectors velocity = lanes.velocity();
    const Floats mass = lanes.four(&GasParticle::gravity).d, h = lanes.four(&GasParticle::acceleration).d;
    auto [h_rate, evolved, energy_rate, old_density] = lanes.four(&GasParticle::h_rate);

    const Floats stretch = stretch_by(h_rate * lanes.drift_so_far());
    const Floats stretched = at_least(support_ratio * (h * stretch), least);
    const Floats support = select(stretched > most, most, stretched);
    const Floats density = old_density / to_dimension(hydro.kernel, stretch);
    const Floats energy = thermal_energy(hydro, evolved + energy_rate * lanes.drift_so_far(), density);
    const Mask is_idle = lanes.bin() > static_cast<float>(clock.active);

    store(position.x, &predicted.points.position.x[i]);
    store(position.y, &predicted.points.position.y[i]);
    store(position.z, &predicted.points.position.z[i]);
    store(select(is_idle, support, min(list_margin * support, most)), &predicted.points.reach[i]);
    store(support, &predicted.support[i]);
    Quads switches = lanes.four(&GasParticle::grad_h);
    store(switches, &predicted.switches[i]);
    store({velocity.x, velocity.y, velocity.z, mass}, &predicted.motion[i]);
    const Floats sound_speed = sound_speed_at(hydro, energy);
    store({density, energy, sound_speed, lanes.bin()}, &predicted.thermal[i]);
    if (hydro.scheme->has_gradient_record)
      store({mass / density, energy, sound_speed, switches.c}, &predicted.gradient[i]);
  }
}

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::sph {

HWY_EXPORT(fill_prediction);

void drift(std::span<const GasParticle> gas, const HydroSettings& hydro, const time::Clock& clock,
           float max_support, PredictedGas& predicted, RowsView rows) {
  predicted.points.resize(static_cast<std::uint32_t>(gas.size()));
  simd::resize_to_vectors(gas.size(), predicted.support, predicted.motion, predicted.thermal,
                          predicted.switches);
  if (hydro.scheme->has_gradient_record) simd::resize_to_vectors(gas.size(), predicted.gradient);
  predicted.outgrown = {};
  predicted.growth = 1;
  HWY_DYNAMIC_DISPATCH(fill_prediction)(gas, hydro, clock, max_support, predicted);
  predicted.points.measure();
  if (hydro.smoothing) {
    predicted.carried.resize(gas.size());
    for (std::size_t i = 0; i < gas.size(); ++i) {
      const float *values = rows[i] + hydro.smoothing->values, mass = gas[i].mass;
      Carried carried{};
      for (std::size_t k = 0; k < HydroSettings::smoothed_count; ++k) carried[k] = mass * values[k];
      carried[HydroSettings::smoothed_count] = mass;
      predicted.carried[i] = carried;
    }
  }
  if (hydro.scheme->has_gradient_loop) {
    predicted.extras.resize(extra_records * gas.size());
    for (std::size_t i = 0; i < gas.size(); ++i)
      std::memcpy(&predicted.extras[extra_records * i], rows[i], extra_records * sizeof(simd::Quad));
  }
  for (std::size_t i = 0; hydro.scheme->evolves_density && i < gas.size(); ++i) {
    const float h = predicted.support[i] / hydro.kernel.support_ratio;
    predicted.thermal[i].density = evolved_density(hydro, gas[i], h, clock.elapsed[gas[i].bin].drift);
    predicted.gradient[i].volume = gas[i].mass / predicted.thermal[i].density;
  }
  if (has_plain_pressure(hydro)) return;
  const auto sample = [&](std::size_t i) {
    return sample_of(hydro, gas[i], rows[i], predicted.thermal[i].density, predicted.thermal[i].energy);
  };
  for_each_state(hydro, gas.size(), eos::Detail::for_forces, sample,
                 [&](std::size_t i, const eos::State& state) {
                   take_state(hydro, state, predicted.thermal[i]);
                   if (!hydro.scheme->has_gradient_record) return;
                   GradientRecord& record = predicted.gradient[i];
                   record.sound_speed = state.sound_speed;
                   if (hydro.eos->holds_energy) record.energy = state.energy;
                   if (const auto place = hydro.eos_places.material) record.viscosity = rows[i][*place];
                 });
}

}  // namespace starling::sph
#endif
