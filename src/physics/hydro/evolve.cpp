#include "physics/hydro/evolve.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "physics/hydro/thermodynamics.hpp"
#include "time/leapfrog.hpp"

namespace starling::sph {
namespace {

/// The median distance to the nearest other particle: unlike a volume, one outlier does not move it.
double typical_spacing(std::span<const GasParticle> chunk) {
  std::vector<double> nearest;
  for (const Body& a : chunk) {
    double least = std::numeric_limits<double>::infinity();
    for (const Body& b : chunk) {
      const double squared = dot(a.position - b.position, a.position - b.position);
      if (squared > 0) least = std::min(least, squared);
    }
    nearest.push_back(least);
  }
  std::ranges::nth_element(nearest, nearest.begin() + std::ssize(nearest) / 2);
  return std::sqrt(nearest[nearest.size() / 2]);
}

/// Half a step, which may at most halve the density.
void kick_density(const HydroSettings& hydro, GasParticle& gas, const time::Interval& over) {
  const float kicked =
      std::max(gas.density + gas.auxiliary * static_cast<float>(over.drift), 0.5F * gas.density);
  gas.density = kicked;
  gas.density = evolved_density(hydro, gas, gas.h, 0);
  if (gas.density > kicked) gas.auxiliary = 0;
}

}  // namespace

void prepare(const HydroSettings& hydro, std::span<GasParticle> gas, float fallback) {
  for (std::size_t begin = 0; begin < gas.size(); begin += space::chunk_size) {
    const auto chunk = gas.subspan(begin, std::min<std::size_t>(space::chunk_size, gas.size() - begin));
    const double spacing = typical_spacing(chunk);
    const float guess = std::isfinite(spacing) ? hydro.eta * static_cast<float>(spacing) : fallback;
    for (GasParticle& particle : chunk) {
      particle.h = static_cast<float>(std::clamp<double>(guess, hydro.h_min, hydro.h_max));
      if (!hydro.scheme->evolves_density) particle.density = 1;
    }
  }
}

void keep_density(const HydroSettings& hydro, const HydroWork& work, std::span<GasParticle> gas) {
  for (const Update& update : work.updates) {
    gas[update.index].h = work.predicted->support[update.index] / hydro.kernel.support_ratio;
    if (!hydro.scheme->evolves_density)
      gas[update.index].density = work.predicted->thermal[update.index].density;
    gas[update.index].balsara = work.predicted->switches[update.index].balsara;
  }
}

void convert_energies(const HydroSettings& hydro, bool from_entropy, std::span<GasParticle> gas) {
  if (from_entropy == hydro.scheme->evolves_entropy) return;
  for (GasParticle& particle : gas) {
    const float ratio = energy_per_entropy(hydro, particle.density);
    particle.energy = from_entropy ? particle.energy * ratio : particle.energy / ratio;
  }
}

void divide_out_balsara(const HydroSettings& hydro, std::span<GasParticle> gas) {
  constexpr float least_telling = 0.01F;  // A smaller factor leaves no trace of the coefficient.
  for (GasParticle& particle : gas) {
    particle.viscosity = particle.balsara > least_telling
                             ? std::min(particle.viscosity / particle.balsara, hydro.viscosity_max)
                             : std::max(particle.viscosity, hydro.viscosity);
  }
}

float mass_contrast(const HydroSettings& hydro, const GasParticle& gas) {
  if (gas.h <= 1.001 * hydro.h_min || hydro.scheme->evolves_density) return 1;
  return gas.density * hydro.kernel.to_dimension(gas.h / hydro.eta) / gas.mass;
}

float energy_floor(const HydroSettings& hydro, const GasParticle& gas) {
  return evolved_energy(hydro, least_energy(hydro, gas.density), gas.density);
}

void apply(const HydroSettings& hydro, const time::Clock& clock, const PredictedGas& predicted,
           const Update& update, const Force& force, GasParticle& gas) {
  time::kick_energy(gas, clock.opening[gas.bin], energy_floor(hydro, gas));

  const Thermal& thermal = predicted.thermal[update.index];
  const Switches& switches = predicted.switches[update.index];
  gas.acceleration = force.acceleration;
  gas.h = predicted.support[update.index] / hydro.kernel.support_ratio;
  gas.h_rate = force.h_rate;
  gas.energy_rate = evolved_energy(hydro, force.heating, thermal.density);
  const float old_density = std::exchange(gas.density, thermal.density), old_rate = gas.auxiliary;
  gas.grad_h = switches.grad_h;
  gas.balsara = switches.balsara;
  gas.viscosity = switches.viscosity;
  gas.auxiliary = switches.auxiliary;
  gas.divergence = update.divergence;
  gas.divergence_rate = update.divergence_rate;
  gas.laplacian = update.laplacian;
  if (hydro.scheme->evolves_density) {
    gas.density = old_density;
    gas.auxiliary = old_rate;
    kick_density(hydro, gas, clock.opening[gas.bin]);
    gas.auxiliary = force.density_rate;
    kick_density(hydro, gas, clock.closing[gas.bin]);
  }

  time::kick_energy(gas, clock.closing[gas.bin], energy_floor(hydro, gas));
}

void wake(const HydroSettings& hydro, GasParticle& gas, Bin bin, const time::Clock& clock) {
  const double skipped = clock.elapsed[gas.bin].drift - clock.elapsed[bin].drift;
  const float density = gas.density;
  time::wake(gas, bin, clock, hydro.kernel.dimension, energy_floor(hydro, gas));
  if (!hydro.scheme->evolves_density) return;
  gas.density = density;
  gas.density = std::max(evolved_density(hydro, gas, gas.h, skipped), 0.5F * density);
}

void rewind(const HydroSettings& hydro, const time::Clock& clock, GasParticle& gas) {
  time::rewind(gas, clock);
  if (hydro.scheme->evolves_density)
    gas.density -= gas.auxiliary * static_cast<float>(clock.elapsed[gas.bin].drift);
  time::unkick_energy(gas, clock.closing[gas.bin]);
  time::unkick_energy(gas, clock.opening[gas.bin]);
  gas.divergence -= gas.divergence_rate * static_cast<float>(clock.elapsed[gas.bin].time);
  gas.h_rate = 0;
}

}  // namespace starling::sph
