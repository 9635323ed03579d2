#include <algorithm>
#include <bit>
#include <limits>

#include "physics/hydro/comoving.hpp"
#include "physics/hydro/limiter.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "physics/hydro/force.cpp"
#include <hwy/foreach_target.h>

#include "physics/hydro/kernel-inl.hpp"
#include "physics/hydro/pair-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {
namespace {

/// One side of a pair. Fields that a scheme does not use are never loaded.
struct Side {
  Floats inverse_support;
  Vectors velocity;
  Floats mass;
  Floats density, energy, sound_speed, bin;
  Floats grad_h, balsara, viscosity, conduction;
};

HWY_INLINE Side neighbours_at(const Records& records, const Pairs& pairs, std::size_t k) {
  Quads motion = pairs.from(records.motion, k);
  Quads thermal = pairs.from(records.thermal, k);
  Quads switches = pairs.from(records.switches, k);
  return {pairs[k].inverse_support,
          motion.vector(),
          motion.d,
          thermal.a,
          thermal.b,
          thermal.c,
          thermal.d,
          switches.a,
          switches.b,
          switches.c,
          switches.d};
}

HWY_INLINE Side own_side(const Group& group, const PredictedGas& predicted) {
  Quads motion = group.own(predicted.motion);
  Quads thermal = group.own(predicted.thermal);
  Quads switches = group.own(predicted.switches);
  return {.inverse_support = 1.0F / group.each([&](std::uint32_t i) { return predicted.support[i]; }),
          .velocity = motion.vector(),
          .mass = motion.d,
          .density = thermal.a,
          .energy = thermal.b,
          .sound_speed = thermal.c,
          .bin = thermal.d,
          .grad_h = switches.a,
          .balsara = switches.b,
          .viscosity = switches.c,
          .conduction = switches.d};
}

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

/// Beside much heavier particles f grows with the ratio of the masses, and if it is negative, viscosity and
/// conduction work backwards. So it is held between 0 and this. Equal masses have f near 1.
constexpr float most_correction = 6;

/// Short of the kernel's norm.
struct Sums {
  Vectors acceleration = spread({});
  Floats heating = 0.0F, half_heating = 0.0F;
  Floats compression = 0.0F;  ///< d ln rho / dt.
  Floats signal_speed = 0.0F;
  Floats lowest_bin = float{time::no_bin}, highest_bin = 0.0F;
};

/// Price (2012) for `minimal`, Springel (2005) for `gadget2` and Borrow et al. (2022) for `sphenix`.
template <Scheme scheme, class Shape>
HWY_INLINE void add_pair(const HydroSettings& hydro, const Comoving& comoving, const Side& i,
                         const Correction& correction, const Side& j, const Separation& r, Sums& sums) {
  const float gamma_less_one = hydro.gamma - 1;

  const Floats q_i = r.distance * i.inverse_support;
  const Floats q_j = r.distance * j.inverse_support;
  const Floats gradient_i =
      Shape::at(hydro.kernel, q_i).slope * Shape::gradient_unit(hydro.kernel, i.inverse_support);
  const Floats gradient_j =
      Shape::at(hydro.kernel, q_j).slope * Shape::gradient_unit(hydro.kernel, j.inverse_support);

  // m_j f_ij dW_i/dr and m_j f_ji dW_j/dr, with the corrections f for a varying h.
  constexpr bool entropy = scheme == Scheme::gadget2;
  const Floats exact_mass = correction.own_factor * j.mass - correction.own_offset;
  const Floats corrected_mass = min(max(exact_mass, 0.0F), most_correction * j.mass);
  const Floats f_ji = min(max(1.0F - j.grad_h * correction.per_weight, 0.0F), most_correction);
  const Floats weight_i = gradient_i * corrected_mass;
  const Floats weight_j = gradient_j * j.mass * f_ji;
  const Floats inverse_density_j = 1.0F / j.density;
  const Floats volume_i = weight_i * (1.0F / i.density);
  const Floats volume_j = weight_j * inverse_density_j;
  const Floats work_i = (gamma_less_one * i.energy) * volume_i;  // P / rho^2 = (gamma - 1) u / rho.
  const Floats work_j = (gamma_less_one * j.energy) * volume_j;

  // Monaghan's (1997) viscosity acts between particles that approach, the Hubble flow included.
  const Floats recession = dot(i.velocity - j.velocity, r.offset) * r.inverse;
  const Floats full_recession = recession + comoving.hubble_flow * r.distance;
  const Floats approach = min(comoving.to_sound * full_recession, 0.0F);
  const Floats signal_speed = i.sound_speed + j.sound_speed - 3.0F * approach;
  const Floats inverse_root_densities = inverse_sqrt(i.density + j.density);
  const Floats strength =
      scheme == Scheme::sphenix ? -0.125F * (i.viscosity + j.viscosity) : -0.25F * i.viscosity;
  const Floats viscous =
      (strength * (i.balsara + j.balsara) * (inverse_root_densities * inverse_root_densities)) *
      (entropy ? j.mass * (gradient_i + gradient_j) : weight_i + weight_j) * (signal_speed * approach);

  sums.acceleration -= ((work_i + work_j + viscous) * r.inverse) * r.offset;
  // The entropy takes up the work that a bounded f adds to that of adiabatic compression.
  const Floats excess = gradient_i * (corrected_mass - exact_mass);
  sums.heating += (entropy ? (gamma_less_one * i.energy * (1.0F / i.density)) * excess : work_i) * recession;
  sums.half_heating += viscous * full_recession;
  sums.compression +=
      (scheme == Scheme::minimal ? weight_i : j.mass * gradient_i) * inverse_density_j * recession;

  const Mask interacts = min(q_i, q_j) < 1.0F;
  sums.lowest_bin = min(sums.lowest_bin, select(interacts, j.bin, float{time::no_bin}));
  sums.highest_bin = max(sums.highest_bin, j.bin);

  if constexpr (scheme == Scheme::sphenix) {
    const Floats heat_i = i.density * i.energy;  // P / (gamma - 1).
    const Floats heat_j = j.density * j.energy;
    const Floats conduction = (heat_i * i.conduction + heat_j * j.conduction) /
                              max(heat_i + heat_j, std::numeric_limits<float>::min());
    const Floats speed = sqrt((2 * gamma_less_one) * abs(heat_i - heat_j)) * inverse_root_densities +
                         abs(comoving.to_sound * full_recession);
    sums.half_heating += (conduction * ((i.energy - j.energy) * (volume_i + volume_j))) * speed;
  } else {
    sums.signal_speed = max(sums.signal_speed, keep(interacts, signal_speed));
  }
}

struct NeighbourBins {
  Unpacked lowest, highest;
};

template <Scheme scheme, class Shape>
NeighbourBins sum_neighbours(const HydroSettings& hydro, const Comoving& comoving, const Records& records,
                             const Pairs& pairs, const PredictedGas& predicted, const Group& group,
                             Force* forces) {
  Side own = own_side(group, predicted);
  Correction correction = correction_for(hydro, own);
  Sums sums{};
  for (std::size_t k = 0; k < pairs.size(); k += width) {
    Separation r = pairs[k];
    add_pair<scheme, Shape>(hydro, comoving, own, correction, neighbours_at(records, pairs, k), r, sums);
  }

  const float norm = hydro.kernel.norm;
  const VectorLanes acceleration = unpack(Floats(norm) * sums.acceleration);
  const Unpacked heating = unpack(norm * (sums.heating + 0.5F * sums.half_heating));
  const Unpacked h_rate = unpack(sums.compression * (-norm / static_cast<float>(hydro.kernel.dimension)));
  for (std::size_t lane = 0; lane < group.updates.size(); ++lane)
    forces[lane] = {.acceleration = acceleration[lane], .heating = heating[lane], .h_rate = h_rate[lane]};
  if constexpr (scheme != Scheme::sphenix) group.set(&Update::signal_speed, sums.signal_speed);
  return {unpack(sums.lowest_bin), unpack(sums.highest_bin)};
}

template <class Shape>
auto instance_for(Scheme scheme) {
  if (scheme == Scheme::sphenix) return sum_neighbours<Scheme::sphenix, Shape>;
  return scheme == Scheme::gadget2 ? sum_neighbours<Scheme::gadget2, Shape>
                                   : sum_neighbours<Scheme::minimal, Shape>;
}

/// Calls on those within each target's kernel that could end this step in a bin above `allowed`.
void call_on_laggards(const time::Clock& clock, const Group& group, const Pairs& pairs,
                      const Records& records, const HydroWork& work, const NeighbourBins& bins,
                      const Unpacked& allowed, Limiter& limiter) {
  const Floats limit = load(allowed.data());
  const auto may_lag = [&](Floats bin) HWY_ATTR {
    const Floats chosen =
        min(select(bin > 0.0F, bin + 1.0F, float{time::top_bin}), static_cast<float>(work.longest));
    return select(bin > static_cast<float>(clock.active), bin, chosen) > limit;
  };
  if (!any(may_lag(load(bins.highest.data())))) return;
  const Floats support = group.each([&](std::uint32_t i) { return work.predicted->support[i]; });
  for (std::size_t k = 0; k < pairs.size(); k += width) {
    const Mask lags = both(pairs[k].distance < support, may_lag(pairs.from(records.thermal, k).d));
    for (unsigned lanes = bits_of(lags); lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      limiter.call(group.offsets[k + lane], static_cast<Bin>(allowed[lane]));
    }
  }
}

}  // namespace

void force_loop(const HydroSettings& hydro, const time::Clock& clock, const ChooseBin& choose_bin,
                HydroWork& work, Scratch& scratch) {
  const auto sum = CubicSpline::describes(hydro.kernel) ? instance_for<CubicSpline>(hydro.scheme)
                                                        : instance_for<AnyKernel>(hydro.scheme);
  const PredictedGas& predicted = *work.predicted;
  const Comoving comoving(hydro, clock);
  for (Batch& batch : work.batches) {
    simd::prefetch(batch.tile.index, batch.entries);
    recall_lists(work, batch, scratch);
    load_records(Loop::force, work, batch.tile, scratch.records);
    Limiter limiter(batch.tile);
    for (std::uint32_t number = 0; number < groups_in(batch); ++number) {
      const Group group = group_at(number, batch, work, scratch);
      for (const Update& update : group.updates)
        prefetch(work.gas[update.index]);  // For its bin and its kick.
      const Pairs pairs(group, group.places(batch.tile, predicted), scratch);
      Force* const forces = &work.forces[batch.updates.begin + number * width];
      const NeighbourBins bins = sum(hydro, comoving, scratch.records, pairs, predicted, group, forces);
      Unpacked allowed = unpack(float{time::no_bin});
      for (std::size_t lane = 0; lane < group.updates.size(); ++lane) {
        Bin bin = choose_bin(group.updates[lane], forces[lane]);
        if (bins.lowest[lane] > 0) bin = std::min(bin, static_cast<Bin>(bins.lowest[lane] + max_bin_gap));
        forces[lane].bin = bin;
        allowed[lane] = static_cast<float>(bin + max_bin_gap);
      }
      if (hydro.limiter) call_on_laggards(clock, group, pairs, scratch.records, work, bins, allowed, limiter);
    }
    limiter.post(work);
  }
}

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::sph {

HWY_EXPORT(force_loop);

void compute_forces(const HydroSettings& hydro, const time::Clock& clock, const ChooseBin& choose_bin,
                    HydroWork& work, Scratch& scratch) {
  work.forces.resize(work.updates.size());
  HWY_DYNAMIC_DISPATCH(force_loop)(hydro, clock, choose_bin, work, scratch);
  work.batches.clear();
  merge_calls(work.wakes);
}

}  // namespace starling::sph
#endif
