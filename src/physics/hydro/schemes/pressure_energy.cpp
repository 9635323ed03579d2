// Pressure-energy SPH: Hopkins (2013), with the equations of docs/physics.md. The pressure is a sum over
// neighbours, so it is smooth across a contact discontinuity. A particle's `auxiliary` is P / ((gamma - 1)
// rho) less its own energy.
#include <algorithm>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "physics/hydro/schemes/pressure_energy.cpp"
#include <hwy/foreach_target.h>

#include "physics/hydro/loops/run-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {

namespace {

struct PressureEnergy {
  static constexpr bool sums_signal_speed_with_forces = true;

  /// Of m u w.
  struct DensitySums {
    Counts heat{0.0F, 0.0F};

    // NOLINTNEXTLINE(modernize-use-equals-default): that one would be built for no target.
    HWY_INLINE DensitySums() {}

    HWY_INLINE void add(const DensityPair& pair) {
      const Floats weight = pair.mass * pair.gradient.b;
      heat.count += weight * pair.w;
      heat.derivative -= weight * (pair.q * pair.slope);
    }
  };

  HWY_INLINE static void finish_density(const DensitySums& sums, SolvedGroup& solved) {
    auto& [density, energy, sound_speed, bin] = solved.thermal;
    auto& [grad_h, balsara, viscosity, auxiliary] = solved.switches;
    const Floats smoothed = sums.heat.count / solved.mass.count;
    auxiliary = smoothed - energy;
    sound_speed = sound_speed_at(solved.task.hydro, smoothed);
    grad_h = solved.grad_h_term(sums.heat);
  }

  /// (gamma - 1)^2 u / P, with P = rho c^2 / gamma. Where there is no pressure, u is 0 too.
  HWY_INLINE static Floats compliance(float gamma, const Side& side) {
    const Floats stiffness = side.density * side.sound_speed * side.sound_speed;
    return (gamma * (gamma - 1) * (gamma - 1)) * side.energy /
           max(stiffness, std::numeric_limits<float>::min());
  }

  /// m_j u_j f_ij is multiplied out, so that no energy divides.
  HWY_INLINE static void add_force(const ForcePair& pair, ForceSums& sums) {
    const Side &i = pair.i, &j = pair.j;
    const Correction& correction = pair.correction;
    const Floats heat_j = j.mass * j.energy - i.grad_h * (pair.hydro.mass_weighted ? j.mass : Floats(1.0F));
    const Floats heat_i = j.mass * (i.energy - j.grad_h * correction.per_weight);
    const Floats work_i = compliance(pair.hydro.gamma, i) * heat_j * pair.gradient_i;
    const Floats work_j = compliance(pair.hydro.gamma, j) * heat_i * pair.gradient_j;
    const Floats viscous = pair.viscous(-0.25F * i.viscosity, j.mass * (pair.gradient_i + pair.gradient_j));
    pair.push(work_i + work_j, viscous, sums);
    sums.heating += work_i * pair.recession;
    sums.compression += j.mass * pair.gradient_i * pair.recession / j.density;
  }
};

}  // namespace

void run_pressure_energy(const LoopTask& task) { run_loop<PressureEnergy>(task); }

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::sph {
namespace {

HWY_EXPORT(run_pressure_energy);

void run(const LoopTask& task) { HWY_DYNAMIC_DISPATCH(run_pressure_energy)(task); }

/// Between a particle's updates it changes as the particle's own energy does. It is held above 0, as the sum
/// is.
float smoothed_energy(float energy, float auxiliary) { return std::max(energy + auxiliary, 1e-3F * energy); }

}  // namespace

extern constexpr Scheme pressure_energy{.name = "pressure-energy",
                                        .title = "Pressure-energy (Hopkins 2013)",
                                        .needs_ideal_gas = true,
                                        .has_gradient_record = true,
                                        .run = run,
                                        .smoothed_energy = smoothed_energy};

}  // namespace starling::sph
#endif
