// Density-entropy SPH with a constant viscosity: Springel (2005), equations 7 to 17.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "physics/hydro/schemes/gadget2.cpp"
#include <hwy/foreach_target.h>

#include "physics/hydro/loops/run-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {

namespace {

struct Gadget2 {
  using DensitySums = NoDensitySums;
  static constexpr bool sums_signal_speed_with_forces = true;

  HWY_INLINE static void finish_density(const DensitySums& /*sums*/, SolvedGroup& solved) {
    const LoopTask& task = solved.task;
    auto& [density, energy, sound_speed, bin] = solved.thermal;
    const Floats entropy = solved.group.each(
        [&](std::uint32_t i) { return time::predict_energy(task.work.gas[i], task.clock); });
    energy = thermal_energy(task.hydro, entropy, density);
    sound_speed = sound_speed_at(task.hydro, energy);
  }

  HWY_INLINE static void add_force(const ForcePair& pair, ForceSums& sums) {
    const Side &i = pair.i, &j = pair.j;
    DensityVolumes terms(pair);
    const Floats viscous = pair.viscous(-0.25F * i.viscosity, j.mass * (pair.gradient_i + pair.gradient_j));
    pair.push(terms.work_i + terms.work_j, viscous, sums);

    // The entropy takes up the work that a bounded f adds to that of adiabatic compression.
    const Floats excess = pair.gradient_i * (terms.corrected_mass - terms.exact_mass);
    sums.heating += (((pair.hydro.gamma - 1) * i.energy * (1.0F / i.density)) * excess) * pair.recession;
    sums.compression += (j.mass * pair.gradient_i) * terms.inverse_density_j * pair.recession;
  }
};

}  // namespace

void run_gadget2(const LoopTask& task) { run_loop<Gadget2>(task); }

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::sph {
namespace {

HWY_EXPORT(run_gadget2);

void run(const LoopTask& task) { HWY_DYNAMIC_DISPATCH(run_gadget2)(task); }

}  // namespace

extern constexpr Scheme gadget2{.name = "gadget2",
                                .title = "Gadget-2 (Springel 2005)",
                                .evolves_entropy = true,
                                .needs_ideal_gas = true,
                                .run = run};

}  // namespace starling::sph
#endif
