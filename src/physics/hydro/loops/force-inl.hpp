// The loop that sums the forces, chooses the next steps and wakes neighbours.
#if defined(STARLING_SPH_FORCE) == defined(HWY_TARGET_TOGGLE)
#ifdef STARLING_SPH_FORCE
#undef STARLING_SPH_FORCE
#else
#define STARLING_SPH_FORCE
#endif

#include <algorithm>
#include <bit>

#include "physics/hydro/limiter.hpp"
#include "physics/hydro/loops/terms-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {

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
          .auxiliary = switches.d};
}

template <SchemeTerms Terms, class Shape>
HWY_INLINE void add_pair(const HydroSettings& hydro, const Comoving& comoving, const Side& i,
                         const Correction& correction, const Side& j, const Separation& r, ForceSums& sums) {
  const int dimension = Shape::dimension(hydro.kernel);
  const Floats q_i = r.distance * i.inverse_support;
  const Floats q_j = r.distance * j.inverse_support;
  const Floats gradient_i = Shape::at(hydro.kernel, q_i).slope * gradient_unit(dimension, i.inverse_support);
  const Floats gradient_j = Shape::at(hydro.kernel, q_j).slope * gradient_unit(dimension, j.inverse_support);
  const Floats recession = dot(i.velocity - j.velocity, r.offset) * r.inverse;
  const Floats full_recession = recession + comoving.hubble_flow * r.distance;
  const Floats approach = min(comoving.to_sound * full_recession, 0.0F);
  const Floats signal_speed = i.sound_speed + j.sound_speed - beta_of<Terms>() * approach;
  const Floats inverse_root_densities = inverse_sqrt(i.density + j.density);
  const Mask interacts = min(q_i, q_j) < 1.0F;
  Terms::add_force({hydro, comoving, i, j, correction, r, gradient_i, gradient_j, recession, full_recession,
                    approach, signal_speed, inverse_root_densities},
                   sums);
  sums.lowest_bin = min(sums.lowest_bin, select(interacts, j.bin, float{time::no_bin}));
  sums.highest_bin = max(sums.highest_bin, j.bin);
  if constexpr (Terms::sums_signal_speed_with_forces)
    sums.signal_speed = max(sums.signal_speed, keep(interacts, signal_speed));
}

struct NeighbourBins {
  Unpacked lowest, highest;
};

template <SchemeTerms Terms>
struct SumForces {
  template <class Shape>
  static NeighbourBins of(const LoopTask& task, const Comoving& comoving, const Pairs& pairs,
                          const Group& group, Force* forces) {
    const HydroSettings& hydro = task.hydro;
    const Records& records = task.scratch.records;
    Side own = own_side(group, *task.work.predicted);
    Correction correction = correction_for(hydro, own);
    ForceSums sums{};
    for (std::size_t k = 0; k < pairs.size(); k += width) {
      Separation r = pairs[k];
      add_pair<Terms, Shape>(hydro, comoving, own, correction, neighbours_at(records, pairs, k), r, sums);
    }

    const float norm = hydro.kernel.norm;
    const VectorLanes acceleration = unpack(Floats(norm) * sums.acceleration);
    const Unpacked heating = unpack(norm * (sums.heating + 0.5F * sums.half_heating));
    const Unpacked h_rate = unpack(sums.compression * (-norm / static_cast<float>(hydro.kernel.dimension)));
    for (std::size_t lane = 0; lane < group.updates.size(); ++lane)
      forces[lane] = {.acceleration = acceleration[lane], .heating = heating[lane], .h_rate = h_rate[lane]};
    if constexpr (Terms::sums_signal_speed_with_forces) group.set(&Update::signal_speed, sums.signal_speed);
    return {unpack(sums.lowest_bin), unpack(sums.highest_bin)};
  }
};

/// Wakes those within each target's kernel that could end this step in a bin above `allowed`.
inline void wake_laggards(const time::Clock& clock, const Group& group, const Pairs& pairs,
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
      limiter.wake(group.offsets[k + lane], static_cast<Bin>(allowed[lane]));
    }
  }
}

/// `Sum` is like SumForces.
template <class Sum>
void force_loop(const LoopTask& task) {
  const HydroSettings& hydro = task.hydro;
  const time::Clock& clock = task.clock;
  HydroWork& work = task.work;
  Scratch& scratch = task.scratch;
  const auto sum = instance_for<Sum>(hydro.kernel);
  const PredictedGas& predicted = *work.predicted;
  const Comoving comoving(hydro, clock);
  for (Batch& batch : work.batches) {
    simd::prefetch(batch.tile.index, batch.entries);
    recall_lists(work, batch, scratch);
    load_records(Loop::force, *hydro.scheme, work, batch.tile, scratch.records);
    Limiter limiter(batch.tile);
    for (std::uint32_t number = 0; number < groups_in(batch); ++number) {
      const Group group = group_at(number, batch, work, scratch);
      for (const Update& update : group.updates)
        prefetch(work.gas[update.index]);  // For its bin and its kick.
      const Pairs pairs(group, group.places(batch.tile, predicted), scratch);
      Force* const forces = &work.forces[batch.updates.begin + number * width];
      const NeighbourBins bins = sum(task, comoving, pairs, group, forces);
      Unpacked allowed = unpack(float{time::no_bin});
      for (std::size_t lane = 0; lane < group.updates.size(); ++lane) {
        Bin bin = (*task.choose_bin)(group.updates[lane], forces[lane]);
        if (bins.lowest[lane] > 0) bin = std::min(bin, static_cast<Bin>(bins.lowest[lane] + max_bin_gap));
        forces[lane].bin = bin;
        allowed[lane] = static_cast<float>(bin + max_bin_gap);
      }
      if (hydro.limiter) wake_laggards(clock, group, pairs, scratch.records, work, bins, allowed, limiter);
    }
    limiter.post(work);
  }
}

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
