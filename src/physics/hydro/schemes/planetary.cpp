// Density-energy SPH for giant impacts: Kegerreis et al. (2019). It is `minimal` with more viscosity, and
// without the correction f in the rate of change of h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "physics/hydro/schemes/planetary.cpp"
#include <hwy/foreach_target.h>

#include "physics/hydro/loops/run-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {

namespace {

struct Planetary {
  static constexpr float beta = 4;
  using DensitySums = NoDensitySums;
  static constexpr bool sums_signal_speed_with_forces = true;

  HWY_INLINE static void finish_density(const DensitySums& /*sums*/, SolvedGroup& /*solved*/) {}

  HWY_INLINE static void add_force(const ForcePair& pair, ForceSums& sums) {
    DensityVolumes terms(pair);
    const Floats viscous = pair.viscous(-0.25F * pair.i.viscosity, terms.weight_i + terms.weight_j);
    pair.push(terms.work_i + terms.work_j, viscous, sums);
    sums.heating += terms.work_i * pair.recession;
    sums.compression += (pair.j.mass * pair.gradient_i) * terms.inverse_density_j * pair.recession;
  }
};

}  // namespace

void run_planetary(const LoopTask& task) { run_loop<Planetary>(task); }

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::sph {
namespace {

HWY_EXPORT(run_planetary);

void run(const LoopTask& task) { HWY_DYNAMIC_DISPATCH(run_planetary)(task); }

}  // namespace

extern constexpr Scheme planetary{.name = "planetary",
                                  .title = "Planetary (Kegerreis et al. 2019)",
                                  .viscosity = 1.5F,
                                  .beta = HWY_STATIC_DISPATCH(Planetary)::beta,
                                  .run = run};

}  // namespace starling::sph
#endif
