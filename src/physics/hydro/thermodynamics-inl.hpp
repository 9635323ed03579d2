// The ideal gas of thermodynamics.hpp, with one particle in each lane.
#if defined(STARLING_SPH_THERMODYNAMICS) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SPH_THERMODYNAMICS
#undef STARLING_SPH_THERMODYNAMICS
#else
#define STARLING_SPH_THERMODYNAMICS
#endif

#include "physics/hydro/thermodynamics.hpp"
#include "simd/math-inl.hpp"
#include "simd/memory-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

/// u, from the variable that the scheme evolves.
HWY_INLINE Floats thermal_energy(const HydroSettings& hydro, Floats evolved, Floats density) {
  if (hydro.scheme->evolves_entropy)
    evolved *= each_lane(density, [&](float lane) { return energy_per_entropy(hydro, lane); });
  for (const FloorBranch& branch : hydro.entropy_floor) {
    if (branch.energy == 0) continue;
    Floats floor = static_cast<float>(branch.energy);
    if (branch.slope != 0) floor *= exp(branch.slope * log(density * static_cast<float>(1 / branch.density)));
    evolved = at_least(evolved, select(density < static_cast<float>(branch.threshold()), 0.0F, floor));
  }
  return at_least(evolved, static_cast<float>(hydro.min_energy));
}

HWY_INLINE Floats sound_speed_at(const HydroSettings& hydro, Floats u) {
  return sqrt(hydro.gamma * (hydro.gamma - 1) * u);
}

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
