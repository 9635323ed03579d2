// SPHENIX's switches for viscosity and conduction: Borrow et al. (2022).
//
// The paper's loop for gradients follows that for densities. Of the latter's results it needs only the
// neighbours' volumes, as weights in the Laplacian. These are predicted here, as those of inactive neighbours
// must be anyway, so one loop and one message serve both.
#if defined(STARLING_SPH_SWITCHES) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SPH_SWITCHES
#undef STARLING_SPH_SWITCHES
#else
#define STARLING_SPH_SWITCHES
#endif

#include "physics/hydro/comoving.hpp"
#include "physics/hydro/pair-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {

/// Over the neighbours within a target's kernel.
struct GradientSums {
  Floats signal_speed = 0.0F;  ///< The highest, less the target's own sound speed.
  Floats viscosity = 0.0F;     ///< The highest.
  Floats laplacian = 0.0F;     ///< Short of the kernel's norm and unit.

  // NOLINTNEXTLINE(modernize-use-equals-default): that one would be built for no target.
  HWY_INLINE GradientSums() {}

  /// `other` is the neighbour's GradientRecord, and `recession` leaves out the Hubble flow.
  HWY_INLINE void add(const Comoving& comoving, Floats own_energy, const Quads& other, const Separation& r,
                      Mask inside, Floats recession, Floats slope_over_distance) {
    const Floats approach = min(recession + comoving.hubble_flow * r.distance, 0.0F);
    signal_speed = max(signal_speed, keep(inside, other.c - (3 * comoving.to_sound) * approach));
    viscosity = max(viscosity, keep(inside, other.d));
    laplacian += slope_over_distance * other.a * (own_energy - other.b);
  }
};

/// What drives a group's switches. All is comoving but the divergence, its rate and the time.
struct Drivers {
  Floats dt, support, energy, sound_speed;
  Floats divergence, divergence_rate;
  Floats signal_speed, laplacian, highest_viscosity;
};

/// Rises at once ahead of a shock, and decays over some sound crossings.
HWY_INLINE Floats next_viscosity(const HydroSettings& hydro, const Comoving& comoving, const Drivers& own,
                                 Floats viscosity) {
  const Floats sound_speed = comoving.sound * own.sound_speed, support = comoving.length * own.support;
  const Floats shock = keep(own.divergence < 0.0F, support * support * max(0.0F - own.divergence_rate, 0.0F));
  const Floats wanted = keep(shock > 0.0F, hydro.viscosity_max * shock / (sound_speed * sound_speed + shock));
  const Floats decay = hydro.viscosity_length * sound_speed * own.dt / support;
  return max(max(wanted, (viscosity + decay * wanted) / (1.0F + decay)), hydro.viscosity_min);
}

/// Driven by kinks in the energy, and shut off in shocks.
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

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
