// SPHENIX, which is density-energy SPH with switches for viscosity and conduction: Borrow et al. (2022). A
// particle's `auxiliary` is its conduction coefficient.
//
// The paper's loop for gradients follows that for densities. Of the latter's results it needs only the
// neighbours' volumes, as weights in the Laplacian. These are predicted here, as those of inactive neighbours
// must be anyway, so one loop and one message serve both.
#include <fmt/format.h>

#include <limits>

#include "particles/schema.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "physics/hydro/schemes/sphenix.cpp"
#include <hwy/foreach_target.h>

#include "physics/hydro/loops/run-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {

namespace {

/// Over the neighbours within a target's kernel.
struct GradientSums {
  Floats signal_speed = 0.0F;  ///< The highest, less the target's own sound speed.
  Floats viscosity = 0.0F;     ///< The highest.
  Floats laplacian = 0.0F;     ///< Short of the kernel's norm and unit.

  // NOLINTNEXTLINE(modernize-use-equals-default): that one would be built for no target.
  HWY_INLINE GradientSums() {}

  HWY_INLINE void add(const DensityPair& pair) {
    const Quads& other = pair.gradient;
    const Mask inside = pair.q < 1.0F;
    const Floats approach = min(pair.recession + pair.comoving.hubble_flow * pair.r.distance, 0.0F);
    signal_speed = max(signal_speed, keep(inside, other.c - (3 * pair.comoving.to_sound) * approach));
    viscosity = max(viscosity, keep(inside, other.d));
    laplacian += (pair.slope * pair.r.inverse) * other.a * (pair.own_energy - other.b);
  }
};

/// What drives a group's switches. All is comoving but the divergence, its rate and the time.
struct Drivers {
  Floats dt, support, energy, sound_speed;
  Floats divergence, divergence_rate;
  Floats signal_speed, laplacian, highest_viscosity;
};

/// Rises at once ahead of a shock, and decays over some sound crossings: section 3.2 of the paper.
HWY_INLINE Floats next_viscosity(const HydroSettings& hydro, const Comoving& comoving, const Drivers& own,
                                 Floats viscosity) {
  const Floats sound_speed = comoving.sound * own.sound_speed, support = comoving.length * own.support;
  const Floats shock = keep(own.divergence < 0.0F, support * support * max(0.0F - own.divergence_rate, 0.0F));
  const Floats wanted = keep(shock > 0.0F, hydro.viscosity_max * shock / (sound_speed * sound_speed + shock));
  const Floats decay = hydro.viscosity_length * sound_speed * own.dt / support;
  return max(max(wanted, (viscosity + decay * wanted) / (1.0F + decay)), hydro.viscosity_min);
}

/// Driven by kinks in the energy, and shut off in shocks: sections 3.3 and 3.4.
HWY_INLINE Floats next_conduction(const HydroSettings& hydro, const Comoving& comoving, const Drivers& own,
                                  Floats conduction) {
  // Both are comoving speeds, which act over the time that they take to cross the kernel.
  const Floats kink = own.support * own.support * own.laplacian;
  const Floats source = keep(own.energy > 0.0F, hydro.conduction_beta * kink / sqrt(own.energy));
  const Floats decay = (conduction - hydro.conduction_min) * own.signal_speed;
  const Floats change = (source - decay) * comoving.sound * own.dt / (comoving.length * own.support);
  const Floats shock = hydro.viscosity_max > 0 ? own.highest_viscosity / hydro.viscosity_max : 0.0F;
  return min(max(conduction + change, hydro.conduction_min), hydro.conduction_max * max(1.0F - shock, 0.0F));
}

HWY_INLINE Drivers find_drivers(const GradientSums& sums, const SolvedGroup& solved) {
  const HydroWork& work = solved.task.work;
  const time::Clock& clock = solved.task.clock;
  const Kernel& kernel = solved.task.hydro.kernel;
  const Floats dt = solved.group.each([&](std::uint32_t i) {
    const auto bin = static_cast<Bin>(work.predicted->thermal[i].bin);
    return static_cast<float>(clock.opening[bin].time + clock.closing[bin].time);
  });
  const Floats old_divergence = solved.group.each([&](std::uint32_t i) { return work.gas[i].divergence; });
  return {.dt = work.is_repeat ? 0.0F : dt,
          .support = solved.support,
          .energy = solved.thermal.b,
          .sound_speed = solved.thermal.c,
          .divergence = solved.divergence,
          .divergence_rate = keep(dt > 0.0F, (solved.divergence - old_divergence) / dt),
          .signal_speed = solved.thermal.c + sums.signal_speed,
          .laplacian =
              (2 * kernel.norm) * sums.laplacian * gradient_unit(kernel.dimension, 1.0F / solved.support),
          .highest_viscosity = sums.viscosity};
}

struct Sphenix {
  using DensitySums = GradientSums;
  static constexpr bool sums_signal_speed_with_forces = false;

  HWY_INLINE static void finish_density(const GradientSums& sums, SolvedGroup& solved) {
    auto& [grad_h, balsara, viscosity, conduction] = solved.switches;
    Drivers drivers = find_drivers(sums, solved);
    viscosity = next_viscosity(solved.task.hydro, solved.comoving, drivers, viscosity);
    conduction = next_conduction(solved.task.hydro, solved.comoving, drivers, conduction);
    solved.group.set(&Update::signal_speed, drivers.signal_speed);
    solved.group.set(&Update::laplacian, drivers.laplacian);
    solved.group.set(&Update::divergence_rate, drivers.divergence_rate);
  }

  HWY_INLINE static void add_force(const ForcePair& pair, ForceSums& sums) {
    const Side &i = pair.i, &j = pair.j;
    DensityVolumes terms(pair);
    const Floats viscous =
        pair.viscous(-0.125F * (i.viscosity + j.viscosity), terms.weight_i + terms.weight_j);
    pair.push(terms.work_i + terms.work_j, viscous, sums);
    sums.heating += terms.work_i * pair.recession;
    sums.compression += (j.mass * pair.gradient_i) * terms.inverse_density_j * pair.recession;

    // Conduction, with the pressure-weighted coefficient of section 3.3.
    const Floats heat_i = i.density * i.energy;  // P / (gamma - 1).
    const Floats heat_j = j.density * j.energy;
    const Floats conduction = (heat_i * i.auxiliary + heat_j * j.auxiliary) /
                              max(heat_i + heat_j, std::numeric_limits<float>::min());
    const Floats speed =
        sqrt((2 * (pair.hydro.gamma - 1)) * abs(heat_i - heat_j)) * pair.inverse_root_densities +
        abs(pair.comoving.to_sound * pair.full_recession);
    sums.half_heating += (conduction * ((i.energy - j.energy) * (terms.volume_i + terms.volume_j))) * speed;
  }
};

}  // namespace

void run_sphenix(const LoopTask& task) { run_loop<Sphenix>(task); }

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::sph {
namespace {

HWY_EXPORT(run_sphenix);

void run(const LoopTask& task) { HWY_DYNAMIC_DISPATCH(run_sphenix)(task); }

const Key viscosity_min_key("SPH:viscosity_alpha_min", "0", "SPHENIX: the least viscosity coefficient",
                            non_negative, Restart::may_change);
const Key viscosity_max_key("SPH:viscosity_alpha_max", "2", "SPHENIX: the largest viscosity coefficient",
                            non_negative, Restart::may_change);
const Key viscosity_length_key("SPH:viscosity_length", "0.05",
                               "SPHENIX: sets the rate at which viscosity decays", non_negative,
                               Restart::may_change);
const Key conduction_key("SPH:diffusion_alpha", "0", "SPHENIX: the initial conduction coefficient",
                         non_negative);
const Key conduction_min_key("SPH:diffusion_alpha_min", "0", "SPHENIX: the least conduction coefficient",
                             non_negative, Restart::may_change);
const Key conduction_max_key("SPH:diffusion_alpha_max", "1", "SPHENIX: the largest conduction coefficient",
                             non_negative, Restart::may_change);
const Key conduction_beta_key("SPH:diffusion_beta", "1", "SPHENIX: sets the rate at which conduction grows",
                              non_negative, Restart::may_change);

void read_keys(Parameters& parameters, HydroSettings& hydro) {
  const auto read = [&](const Key& key, float least = 0) {
    const float value = parameters.single(key);
    if (value < least) parameters.refuse(key, fmt::format("It must be at least the minimum, {}.", least));
    return value;
  };
  hydro.viscosity_min = read(viscosity_min_key);
  hydro.viscosity_max = read(viscosity_max_key, hydro.viscosity_min);
  hydro.viscosity_length = read(viscosity_length_key);
  hydro.conduction = read(conduction_key);
  hydro.conduction_min = read(conduction_min_key);
  hydro.conduction_max = read(conduction_max_key, hydro.conduction_min);
  hydro.conduction_beta = read(conduction_beta_key);
}

void declare_fields(const HydroSettings& hydro, Schema& schema) {
  using Gas = GasParticle;
  schema.add({.name = "ViscosityAlphas",
              .meaning = "Viscosity coefficients",
              .input = Input::if_present,
              .may_be_negative = false,
              .initial = hydro.viscosity,
              .member = &Gas::viscosity});
  schema.add({.name = "DiffusionParameters",
              .meaning = "Thermal conduction coefficients",
              .input = Input::if_present,
              .may_be_negative = false,
              .initial = hydro.conduction,
              .member = &Gas::auxiliary});
  schema.add({.name = "ViscosityParameters",
              .meaning = "Viscosity coefficients times the Balsara factor",
              .derive = [](const Gas& gas) { return gas.viscosity * gas.balsara; }});
  schema.add({.name = "VelocityDivergences",
              .meaning = "Divergences of the velocity",
              .dimension = {.time = -1},
              .physical = true,
              .member = &Gas::divergence});
  schema.add({.name = "VelocityDivergenceTimeDifferentials",
              .meaning = "Rates of change of the divergence",
              .dimension = {.time = -2},
              .physical = true,
              .member = &Gas::divergence_rate});
  schema.add({.name = "LaplacianInternalEnergies",
              .meaning = "Laplacians of the energy",
              .dimension = {.time = -2},
              .a_exponent = 1 - 3.0 * hydro.gamma,
              .member = &Gas::laplacian});
}

}  // namespace

extern constexpr Scheme sphenix{.name = "sphenix",
                                .title = "SPHENIX (Borrow et al. 2022)",
                                .viscosity = 0.1F,
                                .has_switches = true,
                                .has_gradient_record = true,
                                .run = run,
                                .read_keys = read_keys,
                                .declare_fields = declare_fields};

}  // namespace starling::sph
#endif
