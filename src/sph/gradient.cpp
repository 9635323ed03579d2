#include <algorithm>
#include <cmath>

#include "sph/batches.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sph/gradient.cpp"
#include <hwy/foreach_target.h>

#include "sph/pair-inl.hpp"

// SPHENIX's switches: Borrow et al. (2022).
HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {
namespace {

struct Gradients {
  float signal_speed;
  float laplacian;
  float highest_viscosity;
};

HWY_INLINE Gradients sum_neighbours(const Records& records, std::span<const std::uint32_t> list,
                                    const Vec3f& place, const View& view, std::uint32_t i) {
  const Vectors centre = spread(place);
  const Vectors velocity = spread(view.motion[i].velocity);
  const Thermal& own = view.thermal[i];
  const float inverse_support = 1 / view.support[i];
  Floats signal = 0.0F, laplacian = 0.0F, viscosity = 0.0F;
  for (std::size_t k = 0; k < list.size(); k += width) {
    const Separation r = separation(centre, gather(records.place.data(), &list[k]).vector());
    const Quads motion = gather(records.motion.data(), &list[k]);
    const auto [density, energy, sound_speed, old_viscosity] = gather(records.thermal.data(), &list[k]);
    const Floats q = r.distance * inverse_support;
    const Mask inside = q < 1.0F;
    const Floats approach = min(dot(velocity - motion.vector(), r.offset) * r.inverse, 0.0F);
    signal = max(signal, keep(inside, sound_speed - 3.0F * approach));
    viscosity = max(viscosity, keep(inside, old_viscosity));
    laplacian += (kernel(q).slope * r.inverse) * (own.energy - energy) * (motion.d / density);
  }
  const float squared = inverse_support * inverse_support;
  return {.signal_speed = own.sound_speed + highest(signal),
          .laplacian = 2 * kernel_norm * sum(laplacian) * squared * squared,
          .highest_viscosity = highest(viscosity)};
}

/// Rises at once ahead of a shock, and decays over some sound crossings.
float next_viscosity(const HydroSettings& hydro, const Thermal& own, const Update& update, float support,
                     float dt) {
  const float shock = update.divergence < 0 ? support * support * std::max(-update.divergence_rate, 0.0F) : 0;
  const float wanted = shock > 0 ? hydro.viscosity_max * shock / (own.sound_speed * own.sound_speed + shock) : 0;
  const float decay = hydro.viscosity_length * own.sound_speed * dt / support;
  return std::max({wanted, (own.viscosity + decay * wanted) / (1 + decay), hydro.viscosity_min});
}

/// Driven by kinks in the energy, and shut off in shocks.
float next_conduction(const HydroSettings& hydro, const Thermal& own, const Gradients& gradients, float old,
                      float support, float dt) {
  const float source =
      own.energy > 0 ? hydro.conduction_beta * support * gradients.laplacian / std::sqrt(own.energy) : 0;
  const float decay = (old - hydro.conduction_min) * gradients.signal_speed / support;
  const float shock = hydro.viscosity_max > 0 ? gradients.highest_viscosity / hydro.viscosity_max : 0;
  return std::min(std::max(old + (source - decay) * dt, hydro.conduction_min),
                  hydro.conduction_max * std::max(1 - shock, 0.0F));
}

}  // namespace

void gradient_loop(const HydroSettings& hydro, const time::Clock& clock, Pass& pass, Scratch& scratch) {
  View& view = *pass.view;
  for (Batch& batch : pass.batches) {
    recall_lists(Loop::gradient, pass, batch, scratch);
    load_records(Loop::gradient, pass, batch.tile, scratch.records);
    for (std::uint32_t sink = 0; sink < batch.updates.size(); ++sink) {
      Update& update = pass.updates[batch.updates.begin + sink];
      const std::uint32_t i = update.index;
      const Gradients gradients =
          sum_neighbours(scratch.records, scratch.lists[sink], place_in(batch.tile, view, i), view, i);

      const GasParticle& gas = pass.gas[i];
      const float dt = clock.length[gas.bin];
      update.signal_speed = gradients.signal_speed;
      update.laplacian = gradients.laplacian;
      update.divergence_rate = dt > 0 ? (update.divergence - gas.divergence) / dt : 0;
      view.switches[i] = {
          .viscosity = next_viscosity(hydro, view.thermal[i], update, view.support[i], dt),
          .conduction = next_conduction(hydro, view.thermal[i], gradients, gas.conduction, view.support[i], dt)};
    }
  }
}

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::sph {

HWY_EXPORT(gradient_loop);

void compute_gradients(const HydroSettings& hydro, const time::Clock& clock, Pass& pass, Scratch& scratch) {
  HWY_DYNAMIC_DISPATCH(gradient_loop)(hydro, clock, pass, scratch);
}

}  // namespace starling::sph
#endif
