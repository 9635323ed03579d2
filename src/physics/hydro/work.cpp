#include "physics/hydro/work.hpp"

#include "physics/hydro/limiter.hpp"
#include "physics/hydro/loops/batches.hpp"
#include "physics/hydro/thermodynamics.hpp"

namespace starling::sph {

void compute_density(const HydroSettings& hydro, const time::Clock& clock, HydroWork& work,
                     Scratch& scratch) {
  make_batches(clock, work);
  if (hydro.smoothing) work.means.resize(work.updates.size());
  hydro.scheme->run({Loop::density, hydro, clock, work, scratch});
  if (hydro.eos->is_ideal || hydro.scheme->evolves_density) return;
  const auto thermal_of = [&](std::size_t k) -> Thermal& {
    return work.predicted->thermal[work.updates[k].index];
  };
  const auto sample = [&](std::size_t k) {
    const std::uint32_t i = work.updates[k].index;
    const float density = thermal_of(k).density;
    const float u = thermal_energy(hydro, time::predict_energy(work.gas[i], clock), density);
    return sample_of(hydro, work.gas[i], work.rows[i], density, u);
  };
  for_each_state(hydro, work.updates.size(), eos::Detail::for_forces, sample,
                 [&](std::size_t k, const eos::State& state) { take_state(hydro, state, thermal_of(k)); });
}

void compute_gradients(const HydroSettings& hydro, const time::Clock& clock, HydroWork& work,
                       Scratch& scratch) {
  hydro.scheme->run({Loop::gradient, hydro, clock, work, scratch});
}

void compute_forces(const HydroSettings& hydro, const time::Clock& clock, const ChooseBin& choose_bin,
                    HydroWork& work, Scratch& scratch) {
  work.forces.resize(work.updates.size());
  hydro.scheme->run({Loop::force, hydro, clock, work, scratch, &choose_bin});
  if (hydro.eos->holds_energy) {
    for (Force& force : work.forces) force.heating = 0;
  }
  work.batches.clear();
  merge_wake_ups(work.wakes);
}

}  // namespace starling::sph
