#include "physics/hydro/work.hpp"

#include "physics/hydro/limiter.hpp"
#include "physics/hydro/loops/batches.hpp"
#include "physics/hydro/thermodynamics.hpp"

namespace starling::sph {

void compute_density(const HydroSettings& hydro, const time::Clock& clock, HydroWork& work,
                     Scratch& scratch) {
  make_batches(clock, work);
  hydro.scheme->run({hydro, clock, work, scratch});
  if (hydro.eos->is_ideal()) return;
  for (const Update& update : work.updates) {
    const GasParticle& gas = work.gas[update.index];
    Thermal& thermal = work.predicted->thermal[update.index];
    const float u = thermal_energy(hydro, time::predict_energy(gas, clock), thermal.density);
    const auto [energy, sound_speed] = energy_and_sound(hydro, thermal.density, u, gas.auxiliary);
    thermal.energy = energy;
    thermal.sound_speed = sound_speed;
  }
}

void compute_forces(const HydroSettings& hydro, const time::Clock& clock, const ChooseBin& choose_bin,
                    HydroWork& work, Scratch& scratch) {
  work.forces.resize(work.updates.size());
  hydro.scheme->run({hydro, clock, work, scratch, &choose_bin});
  if (hydro.eos->fixed_energy()) {
    for (Force& force : work.forces) force.heating = 0;
  }
  work.batches.clear();
  merge_wake_ups(work.wakes);
}

}  // namespace starling::sph
