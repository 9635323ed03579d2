#include <algorithm>
#include <cmath>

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
  Floats signal_speed;
  Floats laplacian;
  Floats highest_viscosity;
};

/// What a group's sinks bring to the loop.
struct Own {
  Vectors velocity;
  Floats support, energy, sound_speed;
  Floats viscosity, conduction;  ///< As they were at the start of the step.
};

HWY_INLINE Own own_fields(const Group& group, const View& view) {
  Quads thermal = group.own(view.thermal);
  Quads switches = group.own(view.switches);
  return {.velocity = group.own(view.motion).vector(),
          .support = group.each([&](std::uint32_t i) { return view.support[i]; }),
          .energy = thermal.b,
          .sound_speed = thermal.c,
          .viscosity = switches.c,
          .conduction = switches.d};
}

template <class Shape>
HWY_INLINE Gradients sum_neighbours(const Kernel& kernel, const Comoving& comoving, const Records& records,
                                    const Pairs& pairs, const Own& own) {
  const Floats inverse_support = 1.0F / own.support;
  Floats signal = 0.0F, laplacian = 0.0F, viscosity = 0.0F;
  for (std::size_t k = 0; k < pairs.size(); k += width) {
    Separation r = pairs[k];
    Quads motion = pairs.from(records.motion, k);
    auto [density, energy, sound_speed, bin] = pairs.from(records.thermal, k);
    const Floats q = r.distance * inverse_support;
    const Mask inside = q < 1.0F;
    const Floats approach = min(
        dot(own.velocity - motion.vector(), r.offset) * r.inverse + comoving.hubble_flow * r.distance, 0.0F);
    signal = max(signal, keep(inside, sound_speed - (3 * comoving.to_sound) * approach));
    viscosity = max(viscosity, keep(inside, r.extra));
    laplacian += (Shape::at(kernel, q).slope * r.inverse) * (own.energy - energy) * (motion.d / density);
  }
  return {.signal_speed = own.sound_speed + signal,
          .laplacian = (2 * kernel.norm) * laplacian * Shape::gradient_unit(kernel, inverse_support),
          .highest_viscosity = viscosity};
}

/// The particles' steps, in physical units.
struct Step {
  Floats dt, support;
  float sound;  ///< Physical over comoving sound speed.
};

/// Rises at once ahead of a shock, and decays over some sound crossings.
HWY_INLINE Floats next_viscosity(const HydroSettings& hydro, const Own& own, Floats divergence,
                                 Floats divergence_rate, const Step& step) {
  const Floats sound_speed = own.sound_speed * step.sound;
  const Floats shock =
      keep(divergence < 0.0F, step.support * step.support * max(0.0F - divergence_rate, 0.0F));
  const Floats wanted = keep(shock > 0.0F, hydro.viscosity_max * shock / (sound_speed * sound_speed + shock));
  const Floats decay = hydro.viscosity_length * sound_speed * step.dt / step.support;
  return max(max(wanted, (own.viscosity + decay * wanted) / (1.0F + decay)), hydro.viscosity_min);
}

/// Driven by kinks in the energy, and shut off in shocks.
HWY_INLINE Floats next_conduction(const HydroSettings& hydro, const Own& own, const Gradients& gradients,
                                  const Step& step) {
  // Both are comoving speeds, which act over the time that they take to cross the kernel.
  const Floats kink = own.support * own.support * gradients.laplacian;
  const Floats source = keep(own.energy > 0.0F, hydro.conduction_beta * kink / sqrt(own.energy));
  const Floats decay = (own.conduction - hydro.conduction_min) * gradients.signal_speed;
  const Floats shock = hydro.viscosity_max > 0 ? gradients.highest_viscosity / hydro.viscosity_max : 0.0F;
  return min(
      max(own.conduction + (source - decay) * step.sound * step.dt / step.support, hydro.conduction_min),
      hydro.conduction_max * max(1.0F - shock, 0.0F));
}

template <class Shape>
void run_group(const HydroSettings& hydro, const time::Clock& clock, const Comoving& comoving,
               const space::Tile& tile, const Group& group, Pass& pass, Scratch& scratch) {
  View& view = *pass.view;
  for (const Update& update : group.updates) __builtin_prefetch(&pass.gas[update.index].divergence);
  const Pairs pairs(group, group.places(tile, view), scratch);
  Own own = own_fields(group, view);
  Gradients gradients = sum_neighbours<Shape>(hydro.kernel, comoving, scratch.records, pairs, own);

  const auto duration = [&](std::uint32_t i) {
    const auto bin = static_cast<Bin>(view.thermal[i].bin);
    return static_cast<float>(clock.opening[bin].time + clock.closing[bin].time);
  };
  Step step{.dt = group.each(duration), .support = comoving.length * own.support, .sound = comoving.sound};
  Unpacked divergences{};
  std::ranges::transform(group.updates, divergences.begin(), &Update::divergence);
  const Floats divergence = load(divergences.data());
  const Floats old_divergence = group.each([&](std::uint32_t i) { return pass.gas[i].divergence; });
  const Floats rate = keep(step.dt > 0.0F, (divergence - old_divergence) / step.dt);
  if (pass.is_repeat) step.dt = 0.0F;

  const Unpacked signal_speed = unpack(gradients.signal_speed);
  const Unpacked laplacian = unpack(gradients.laplacian);
  const Unpacked divergence_rate = unpack(rate);
  const Unpacked viscosity = unpack(next_viscosity(hydro, own, divergence, rate, step));
  const Unpacked conduction = unpack(next_conduction(hydro, own, gradients, step));
  for (std::size_t lane = 0; lane < group.updates.size(); ++lane) {
    Update& update = group.updates[lane];
    update.signal_speed = signal_speed[lane];
    update.laplacian = laplacian[lane];
    update.divergence_rate = divergence_rate[lane];
    view.switches[update.index].viscosity = viscosity[lane];
    view.switches[update.index].conduction = conduction[lane];
  }
}

}  // namespace

void gradient_loop(const HydroSettings& hydro, const time::Clock& clock, Pass& pass, Scratch& scratch) {
  const auto run = CubicSpline::describes(hydro.kernel) ? run_group<CubicSpline> : run_group<AnyKernel>;
  const Comoving comoving(hydro, clock);
  for (Batch& batch : pass.batches) {
    recall(Loop::gradient, pass, batch, scratch);
    for (std::uint32_t number = 0; number < groups_in(batch); ++number)
      run(hydro, clock, comoving, batch.tile, group_at(number, batch, pass, scratch), pass, scratch);
    drop_unkept_tile(batch);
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
