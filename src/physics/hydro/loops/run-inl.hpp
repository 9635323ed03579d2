// All that the file of a scheme includes.
#if defined(STARLING_SPH_RUN) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SPH_RUN
#undef STARLING_SPH_RUN
#else
#define STARLING_SPH_RUN
#endif

#include "physics/hydro/loops/density-inl.hpp"
#include "physics/hydro/loops/force-inl.hpp"
#include "physics/hydro/thermodynamics-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {

template <SchemeTerms Terms>
void run_loop(const LoopTask& task) {
  if (task.loop == Loop::density) return DensityLoop<Terms>(task).run();
  force_loop<SumForces<Terms>>(task);
}

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
