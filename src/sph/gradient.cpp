#include <algorithm>
#include <cmath>

#include "sph/batches.hpp"
#include "sph/comoving.hpp"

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

template <class Shape>
HWY_INLINE Gradients sum_neighbours(const Kernel& kernel, const Comoving& comoving, const Records& records,
                                    const Pairs& pairs, const View& view, std::uint32_t i) {
  Vectors velocity = spread(view.motion[i].velocity);
  const Thermal& own = view.thermal[i];
  const float inverse_support = 1 / view.support[i];
  Floats signal = 0.0F, laplacian = 0.0F, viscosity = 0.0F;
  for (std::size_t k = 0; k < pairs.size(); k += width) {
    Separation r = pairs[k];
    Quads motion = gather(records.motion.data(), pairs.neighbours(k));
    auto [density, energy, sound_speed, old_viscosity] = gather(records.thermal.data(), pairs.neighbours(k));
    const Floats q = r.distance * inverse_support;
    const Mask inside = q < 1.0F;
    const Floats approach =
        min(dot(velocity - motion.vector(), r.offset) * r.inverse + comoving.hubble_flow * r.distance, 0.0F);
    signal = max(signal, keep(inside, sound_speed - (3 * comoving.to_sound) * approach));
    viscosity = max(viscosity, keep(inside, old_viscosity));
    laplacian += (Shape::at(kernel, q).slope * r.inverse) * (own.energy - energy) * (motion.d / density);
  }
  return {
      .signal_speed = own.sound_speed + highest(signal),
      .laplacian = 2 * kernel.norm * sum(laplacian) * kernel.to_dimension(inverse_support) * inverse_support,
      .highest_viscosity = highest(viscosity)};
}

/// A particle's step, in physical units.
struct Step {
  float dt, support;
  float sound;  ///< Physical over comoving sound speed.
};

/// Rises at once ahead of a shock, and decays over some sound crossings.
float next_viscosity(const HydroSettings& hydro, const Thermal& own, const Update& update, const Step& step) {
  const float sound_speed = own.sound_speed * step.sound;
  const float shock =
      update.divergence < 0 ? step.support * step.support * std::max(-update.divergence_rate, 0.0F) : 0;
  const float wanted = shock > 0 ? hydro.viscosity_max * shock / (sound_speed * sound_speed + shock) : 0;
  const float decay = hydro.viscosity_length * sound_speed * step.dt / step.support;
  return std::max({wanted, (own.viscosity + decay * wanted) / (1 + decay), hydro.viscosity_min});
}

/// Driven by kinks in the energy, and shut off in shocks.
float next_conduction(const HydroSettings& hydro, const Thermal& own, const Gradients& gradients, float old,
                      float comoving_support, const Step& step) {
  // Both are comoving speeds, which act over the time that they take to cross the kernel.
  const float kink = comoving_support * comoving_support * gradients.laplacian;
  const float source = own.energy > 0 ? hydro.conduction_beta * kink / std::sqrt(own.energy) : 0;
  const float decay = (old - hydro.conduction_min) * gradients.signal_speed;
  const float shock = hydro.viscosity_max > 0 ? gradients.highest_viscosity / hydro.viscosity_max : 0;
  return std::min(
      std::max(old + (source - decay) * step.sound * step.dt / step.support, hydro.conduction_min),
      hydro.conduction_max * std::max(1 - shock, 0.0F));
}

template <class Shape>
void run_batches(const HydroSettings& hydro, const time::Clock& clock, Pass& pass, Scratch& scratch) {
  const Comoving comoving(hydro, clock);
  View& view = *pass.view;
  for (Batch& batch : pass.batches) {
    recall_lists(Loop::gradient, pass, batch, scratch);
    load_records(Loop::gradient, pass, batch.tile, scratch.records);
    for (std::uint32_t sink = 0; sink < batch.updates.size(); ++sink) {
      Update& update = pass.updates[batch.updates.begin + sink];
      const std::uint32_t i = update.index;
      const Gradients gradients =
          sum_neighbours<Shape>(hydro.kernel, comoving, scratch.records,
                                pairs_of(sink, place_in(batch.tile, view, i), scratch), view, i);

      const GasParticle& gas = pass.gas[i];
      const Step step{.dt = static_cast<float>(clock.opening[gas.bin].time + clock.closing[gas.bin].time),
                      .support = comoving.length * view.support[i],
                      .sound = comoving.sound};
      update.signal_speed = gradients.signal_speed;
      update.laplacian = gradients.laplacian;
      update.divergence_rate = step.dt > 0 ? (update.divergence - gas.divergence) / step.dt : 0;
      view.switches[i] = {.viscosity = next_viscosity(hydro, view.thermal[i], update, step),
                          .conduction = next_conduction(hydro, view.thermal[i], gradients, gas.conduction,
                                                        view.support[i], step)};
    }
  }
}

}  // namespace

void gradient_loop(const HydroSettings& hydro, const time::Clock& clock, Pass& pass, Scratch& scratch) {
  (CubicSpline::describes(hydro.kernel) ? run_batches<CubicSpline> : run_batches<AnyKernel>)(hydro, clock,
                                                                                             pass, scratch);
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
