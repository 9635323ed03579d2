// REMIX's forces, viscosity and diffusion. Equations are those of Sandnes et al. (2025).
#if defined(STARLING_REMIX_FORCES) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_REMIX_FORCES
#undef STARLING_REMIX_FORCES
#else
#define STARLING_REMIX_FORCES
#endif

#include "physics/hydro/loops/force-inl.hpp"
#include "physics/hydro/schemes/remix/records-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE::remix {

/// Van Leer's limiter, for the two particles' estimates of a difference.
HWY_INLINE Floats slope_limiter(Floats one, Floats other) {
  const Floats inverse = 1.0F / (one + other);
  const Floats limited = min(max(4.0F * (one * inverse) * (other * inverse), 0.0F), 1.0F);
  return select(abs(one + other) > 1e-30F, limited, select(abs(one) > 1e-30F, 0.0F, 1.0F));
}

/// `offset` is from the other particle to the one with these `gradients` and this `own` kernel.
HWY_INLINE Vectors corrected_gradient(const Gradients& gradients, const KernelValues& own,
                                      const Vectors& offset, Floats mean_w, Floats mean_slope) {
  const Floats linear = gradients.a + dot(gradients.b, offset), emptiness = 1.0F - gradients.fullness;
  return (linear * mean_slope + emptiness * own.slope) * offset +
         ((0.5F * linear + emptiness) * own.by_support) * gradients.support +
         mean_w * (gradients.c + gradients.m * offset);
}

struct SumForces {
  template <class Shape>
  static NeighbourBins of(const LoopTask& task, const Comoving& /*comoving*/, const Pairs& pairs,
                          const Group& group, Force* forces) {
    const Floats inverse_support =
        1.0F / group.each([&](std::uint32_t i) { return task.work.predicted->support[i]; });
    return sum(task, pairs, PairKernels::of<Shape>(task.hydro.kernel, pairs, inverse_support, task.scratch),
               group, forces);
  }

  HWY_NOINLINE static NeighbourBins sum(const LoopTask& task, const Pairs& pairs, const PairKernels& kernels,
                                        const Group& group, Force* forces) {
    constexpr float beta = 3, softening = 0.01F;
    const HydroSettings& hydro = task.hydro;
    const PredictedGas& predicted = *task.work.predicted;
    const Records& records = task.scratch.records;
    const float alpha = hydro.viscosity, ratio = hydro.kernel.support_ratio;
    const float least_inverse = 1 / (0.999F * hydro.most_support());
    Side i = own_side(group, predicted);
    Quads state_i = group.own(predicted.gradient);
    Gradients at_i =
        Gradients::unpacked([&](std::size_t number) HWY_ATTR { return own_extra(group, predicted, number); });
    const Floats pressure_i = (hydro.gamma - 1) * i.density * i.energy,
                 inverse_h_i = ratio * i.inverse_support;
    const Floats misfit = at_i.fullness * (i.grad_h - 1.0F) * i.density;

    ForceSums sums{};
    Floats density_rate = 0.0F;
    for (std::size_t k = 0; k < pairs.size(); k += width) {
      Separation r = pairs[k];
      Quads motion = pairs.from(records.motion, k), thermal = pairs.from(records.thermal, k),
            state_j = pairs.from(records.gradient, k);
      Gradients at_j =
          Gradients::unpacked([&](std::size_t number) HWY_ATTR { return pairs.extra(records, number, k); });
      const Floats density_j = thermal.a, inverse_density_j = 1.0F / density_j,
                   inverse_h_j = ratio * r.inverse_support;
      const Floats nearest = r.distance * min(i.inverse_support, r.inverse_support);
      const Mask interacts = both(nearest < 1.0F, r.distance > 0.0F);
      const Floats mass = keep(interacts, motion.d);

      // A pair with a particle at h_max has plain kernels, and no dissipation.
      const Mask is_free = min(i.inverse_support, r.inverse_support) > least_inverse;
      KernelValues own = kernels.own(k), other = kernels.other(k);
      const Floats mean_w = 0.5F * (own.w + other.w), mean_slope = 0.5F * (own.slope + other.slope);
      Vectors corrected = 0.5F * (corrected_gradient(at_i, own, r.offset, mean_w, mean_slope) -
                                  corrected_gradient(at_j, other, -1.0F * r.offset, mean_w, mean_slope));
      Vectors plain = mean_slope * r.offset;
      Vectors gradient{select(is_free, corrected.x, plain.x), select(is_free, corrected.y, plain.y),
                       select(is_free, corrected.z, plain.z)};

      // Differences are taken at the midpoint, unless the two are closer than the mean separation.
      const Floats closeness = min(ratio * nearest - 1 / hydro.eta, 0.0F);
      const Floats reconstruction = 0.5F * exp(-25.0F * closeness * closeness);
      Vectors change_i = at_i.velocity * r.offset, change_j = at_j.velocity * r.offset,
              flow = i.velocity - motion.vector();
      const Floats limit = reconstruction * slope_limiter(dot(change_i, r.offset), dot(change_j, r.offset));
      Vectors jump = flow - limit * ((1.0F - at_i.balsara) * change_i + (1.0F - at_j.balsara) * change_j);
      const auto difference = [&](Floats value_i, Floats value_j, const Vectors& slope_i,
                                  const Vectors& slope_j) HWY_ATTR {
        const Floats one = dot(slope_i, r.offset), two = dot(slope_j, r.offset);
        return value_i - value_j - reconstruction * slope_limiter(one, two) * (one + two);
      };

      // Viscosity: equation 41.
      const Floats approach = keep(is_free, min(dot(jump, r.offset), 0.0F)),
                   squared = r.distance * r.distance;
      const Floats mu_i = approach * inverse_h_i / (squared * inverse_h_i * inverse_h_i + softening);
      const Floats mu_j = approach * inverse_h_j / (squared * inverse_h_j * inverse_h_j + softening);
      const Floats stress_i = pressure_i + (1.0F / 6) * (2.0F + at_i.balsara) * i.density * mu_i *
                                               (beta * mu_i - alpha * i.sound_speed);
      const Floats stress_j =
          density_j * ((hydro.gamma - 1) * thermal.b +
                       (1.0F / 6) * (2.0F + at_j.balsara) * mu_j * (beta * mu_j - alpha * thermal.c));
      const Floats volume = mass * inverse_density_j, compression = volume * dot(flow, gradient);
      sums.acceleration -= (volume * (stress_i + stress_j)) * gradient;
      sums.heating += stress_i * compression;
      sums.compression += compression;

      // The normalising term of equation 51, and diffusion within one material: equations 42 and 43.
      const Floats conductance =
          keep(is_free, 2.0F * mass * sqrt(dot(gradient, gradient)) / (i.density + density_j));
      const Floats diffusion =
          keep(abs(state_i.d - state_j.d) < 0.5F,
               conductance * (0.05F + 0.475F * (at_i.balsara + at_j.balsara)) * sqrt(dot(jump, jump)));
      sums.half_heating -= diffusion * difference(state_i.b, state_j.b, at_i.energy, at_j.energy);
      density_rate += conductance * sqrt(dot(flow, flow)) * misfit -
                      diffusion * i.density * inverse_density_j *
                          difference(i.density, density_j, at_i.density, at_j.density);

      sums.signal_speed = max(sums.signal_speed, keep(interacts, thermal.c - 4.0F * min(mu_i, mu_j)));
      sums.lowest_bin = min(sums.lowest_bin, select(nearest < 1.0F, thermal.d, float{time::no_bin}));
      sums.highest_bin = max(sums.highest_bin, thermal.d);
    }

    const Floats inverse_density = 1.0F / i.density;
    const VectorLanes acceleration = unpack(inverse_density * sums.acceleration);
    const Unpacked heating = unpack(inverse_density * sums.heating + sums.half_heating);
    const Unpacked h_rate = unpack(sums.compression * (-1 / static_cast<float>(hydro.kernel.dimension)));
    const Unpacked rate = unpack(i.density * sums.compression + density_rate);
    for (std::size_t lane = 0; lane < group.updates.size(); ++lane)
      forces[lane] = {acceleration[lane], heating[lane], h_rate[lane], rate[lane]};
    group.set(&Update::signal_speed, i.sound_speed + sums.signal_speed);
    return {unpack(sums.lowest_bin), unpack(sums.highest_bin)};
  }
};

}  // namespace starling::sph::HWY_NAMESPACE::remix
HWY_AFTER_NAMESPACE();

#endif
