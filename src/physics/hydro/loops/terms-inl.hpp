// What the loops hand to a scheme, and what they ask of it.
#if defined(STARLING_SPH_TERMS) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SPH_TERMS
#undef STARLING_SPH_TERMS
#else
#define STARLING_SPH_TERMS
#endif

#include <concepts>

#include "physics/hydro/comoving.hpp"
#include "physics/hydro/loops/kernel-inl.hpp"
#include "physics/hydro/loops/pair-inl.hpp"
#include "physics/hydro/loops/support_solver-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {

/// A neighbour j in the density loop of a target i. The kernel's values are short of its norm and unit.
struct DensityPair {
  const Comoving& comoving;
  const Separation& r;
  Floats q, w, slope;
  Floats recession;  ///< v_ij . r_ij / r, without the Hubble flow.
  Floats own_energy, mass;
  Quads gradient;  ///< The neighbour's GradientRecord.
};

/// A group whose smoothing lengths are found. A scheme may change `thermal` and `switches`.
struct SolvedGroup {
  const LoopTask& task;
  const Comoving& comoving;
  const Group& group;
  Counts number, mass;  ///< The second are weighted by mass.
  Floats support, divergence;
  Quads thermal, switches;

  /// How a weighted sum of kernels changes with h, over how the sum that sets h does: Hopkins (2013). With
  /// equal masses as weights this gives the f of Springel & Hernquist (2002), equation 8. There is no
  /// correction at h_max, or with no neighbours.
  [[nodiscard]] HWY_INLINE Floats grad_h_term(const Counts& weighted) const {
    const HydroSettings& hydro = task.hydro;
    const auto dimension = static_cast<float>(hydro.kernel.dimension);
    const Mask is_free =
        both(support < hydro.most_support(), number.derivative > 1e-4F * dimension * number.count);
    const Floats solved_for = hydro.mass_weighted ? mass.derivative : number.derivative;
    return keep(is_free, (weighted.derivative - dimension * weighted.count) / solved_for);
  }
};

/// For a scheme that needs no more than the density and the derivatives of the velocity.
struct NoDensitySums {};

/// One side of a pair. Fields that a scheme does not use are never loaded.
struct Side {
  Floats inverse_support;
  Vectors velocity;
  Floats mass;
  Floats density, energy, sound_speed, bin;
  Floats grad_h, balsara, viscosity, auxiliary;
};

/// What a target brings to f_ij = 1 - grad_h_i / x_j (Hopkins 2013). The weight x_j is the neighbour's mass
/// if h follows from a count of neighbours, and 1 if it follows from their mass.
struct Correction {
  Floats own_factor, own_offset;  ///< m_j f_ij = own_factor m_j - own_offset.
  Floats per_weight;              ///< 1 / x_i.
};

HWY_INLINE Correction correction_for(const HydroSettings& hydro, const Side& own) {
  if (hydro.mass_weighted) return {1.0F - own.grad_h, 0.0F, 1.0F};
  return {1.0F, own.grad_h, 1.0F / own.mass};
}

/// Short of the kernel's norm.
struct ForceSums {
  Vectors acceleration = spread({});
  Floats heating = 0.0F, half_heating = 0.0F;
  Floats compression = 0.0F;  ///< d ln rho / dt.
  Floats signal_speed = 0.0F;
  Floats lowest_bin = float{time::no_bin}, highest_bin = 0.0F;
};

/// A neighbour j in the force loop of a target i.
struct ForcePair {
  const HydroSettings& hydro;
  const Comoving& comoving;
  const Side &i, &j;
  const Correction& correction;
  const Separation& r;
  Floats gradient_i, gradient_j;  ///< dW/dr, with either smoothing length.

  Floats recession, full_recession;  ///< v_ij . r_ij / r, without the Hubble flow and with it.
  Floats approach;                   ///< The latter where it is negative, in the units of the sound speed.
  Floats signal_speed;               ///< Springel (2005), equation 13.
  Floats inverse_root_densities;     ///< (rho_i + rho_j)^-1/2.

  /// The viscosity of Springel (2005), equation 14, with Balsara's factors. `strength` is -alpha / 4, and
  /// `weights` is m_j times the sum of the two gradients.
  [[nodiscard]] HWY_INLINE Floats viscous(Floats strength, Floats weights) const {
    return (strength * (i.balsara + j.balsara) * (inverse_root_densities * inverse_root_densities)) *
           weights * (signal_speed * approach);
  }

  /// Adds the pair's force, of which `pressure` is the reversible part, and the viscous heating.
  HWY_INLINE void push(Floats pressure, Floats viscous_part, ForceSums& sums) const {
    sums.acceleration -= ((pressure + viscous_part) * r.inverse) * r.offset;
    sums.half_heating += viscous_part * full_recession;
  }
};

/// The pressure terms of a scheme whose volumes are m / rho: Price (2012), equations 43 to 45. With a
/// negative f, viscosity and conduction would work backwards.
struct DensityVolumes {
  Floats exact_mass, corrected_mass;  ///< m_j f_ij, and that with f held between 0 and its most.
  Floats weight_i, weight_j;          ///< m_j f_ij dW_i/dr and m_j f_ji dW_j/dr.
  Floats inverse_density_j;
  Floats volume_i, volume_j;  ///< The weights over the densities.
  Floats work_i, work_j;      ///< The weights times P / rho^2.

  HWY_INLINE explicit DensityVolumes(const ForcePair& pair) {
    const Side &i = pair.i, &j = pair.j;
    const float gamma_less_one = pair.hydro.gamma - 1;
    exact_mass = pair.correction.own_factor * j.mass - pair.correction.own_offset;
    corrected_mass = min(max(exact_mass, 0.0F), pair.hydro.most_correction * j.mass);
    const Floats f_ji =
        min(max(1.0F - j.grad_h * pair.correction.per_weight, 0.0F), pair.hydro.most_correction);
    weight_i = pair.gradient_i * corrected_mass;
    weight_j = pair.gradient_j * j.mass * f_ji;
    inverse_density_j = 1.0F / j.density;
    volume_i = weight_i * (1.0F / i.density);
    volume_j = weight_j * inverse_density_j;
    work_i = (gamma_less_one * i.energy) * volume_i;
    work_j = (gamma_less_one * j.energy) * volume_j;
  }
};

/// Unless the DensitySums are empty, they have add(const DensityPair&).
template <class Terms>
concept DensityTerms = requires(const typename Terms::DensitySums sums, SolvedGroup& group) {
  { Terms::finish_density(sums, group) } -> std::same_as<void>;
};

/// What the file of a scheme with two loops defines.
template <class Terms>
concept SchemeTerms = DensityTerms<Terms> && requires(const ForcePair& pair, ForceSums& sums) {
  { Terms::add_force(pair, sums) } -> std::same_as<void>;

  /// If not, finish_density() sets the signal speed.
  { Terms::sums_signal_speed_with_forces } -> std::convertible_to<bool>;
};

/// In the signal speed, unless the scheme has its own.
template <class Terms>
constexpr float beta_of() {
  if constexpr (requires { Terms::beta; }) {
    return Terms::beta;
  } else {
    return 3;
  }
}

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
