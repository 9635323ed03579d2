#include "sph/view.hpp"

#include <algorithm>

#include "sph/thermodynamics.hpp"
#include "time/leapfrog.hpp"

namespace starling::sph {
namespace {

/// An active particle's list reaches this much past its predicted support, so that it serves the whole solve
/// for h. Each per cent makes the loops three per cent longer; too little makes batches search twice.
constexpr float list_margin = 1.02F;

}  // namespace

void drift(std::span<const GasParticle> gas, const HydroSettings& hydro, const time::Clock& clock,
           float max_support, View& view) {
  view.points.resize(static_cast<std::uint32_t>(gas.size()));
  simd::resize_padded(gas.size(), view.support);
  view.motion.resize(gas.size());
  view.thermal.resize(gas.size());
  view.switches.resize(gas.size());
  view.outgrown = {};
  view.growth = 1;

  const float support_ratio = hydro.kernel.support_ratio;
  const float least = support_ratio * hydro.h_min;
  const float most = std::min(support_ratio * hydro.h_max, max_support);
  for (std::size_t i = 0; i < gas.size(); ++i) {
    const GasParticle& particle = gas[i];
    prefetch_ahead(particle);
    const auto now = time::predict_gas(particle, hydro.kernel, clock.elapsed[particle.bin].drift);
    const float support = std::min(std::max(support_ratio * now.h, least), most);
    const float energy = thermal_energy(hydro, now.energy, now.density);

    view.points.position.set(i, time::predict_position(particle, clock));
    view.points.reach[i] = clock.is_active(particle) ? std::min(list_margin * support, most) : support;
    view.motion[i] = {time::predict_velocity(particle, clock), particle.mass};
    view.support[i] = support;
    view.thermal[i] = {.density = now.density,
                       .energy = energy,
                       .sound_speed = sound_speed(hydro, energy),
                       .bin = static_cast<float>(particle.bin),
                       .grad_h = particle.grad_h,
                       .balsara = particle.balsara,
                       .viscosity = particle.viscosity,
                       .divergence = particle.divergence};
    view.switches[i] = {particle.viscosity, particle.conduction};
  }
  view.points.measure();
}

}  // namespace starling::sph
