// Density-energy SPH with a constant viscosity: Price (2012), equations 43 to 45, 101, 103 and 104.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "physics/hydro/schemes/minimal.cpp"
#include <hwy/foreach_target.h>

#include "physics/hydro/loops/run-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {

namespace {

struct Minimal {
  using DensitySums = NoDensitySums;
  static constexpr bool sums_signal_speed_with_forces = true;

  HWY_INLINE static void finish_density(const DensitySums& /*sums*/, SolvedGroup& /*solved*/) {}

  HWY_INLINE static void add_force(const ForcePair& pair, ForceSums& sums) {
    DensityVolumes terms(pair);
    const Floats viscous = pair.viscous(-0.25F * pair.i.viscosity, terms.weight_i + terms.weight_j);
    pair.push(terms.work_i + terms.work_j, viscous, sums);
    sums.heating += terms.work_i * pair.recession;
    sums.compression += terms.weight_i * terms.inverse_density_j * pair.recession;
  }
};

}  // namespace

void run_minimal(const LoopTask& task) { run_loop<Minimal>(task); }

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::sph {
namespace {

HWY_EXPORT(run_minimal);

void run(const LoopTask& task) { HWY_DYNAMIC_DISPATCH(run_minimal)(task); }

}  // namespace

extern constexpr Scheme minimal{.name = "minimal", .title = "Minimal (Price 2012)", .run = run};

}  // namespace starling::sph
#endif
