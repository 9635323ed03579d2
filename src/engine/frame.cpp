#include "engine/frame.hpp"

#include <algorithm>

#include "sph/thermodynamics.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {
namespace {

template <class Particle>
io::BodyOutput body_output(const Particle& particle, const time::Clock& clock) {
  return {.position = time::predict_position(particle, clock),
          .id = particle.id,
          .velocity = time::predict_velocity(particle, clock),
          .mass = particle.mass,
          .potential = particle.potential};
}

io::GasOutput gas_output(const HydroSettings& hydro, const GasParticle& gas, const time::Clock& clock) {
  const auto now = time::predict_gas(gas, static_cast<float>(clock.elapsed[gas.bin]));
  io::GasOutput out{body_output(gas, clock)};
  out.h = std::clamp(now.h, hydro.h_min, hydro.h_max);
  out.density = now.density;
  out.internal_energy = sph::thermal_energy(hydro, now.energy, now.density);
  out.pressure = (hydro.gamma - 1) * now.density * out.internal_energy;
  out.entropy = out.internal_energy / sph::energy_per_entropy(hydro, now.density);
  out.viscosity = gas.viscosity * gas.balsara;
  out.conduction = gas.conduction;
  out.divergence = gas.divergence;
  out.divergence_rate = gas.divergence_rate;
  out.laplacian = gas.laplacian;
  return out;
}

}  // namespace

io::Frame make_frame(const Rank& rank, double when) {
  const time::Clock clock = rank.timeline.clock(rank.now.tick, rank.timeline.tick_at(when));
  const auto fill = [&rank, clock](CellId id, io::OutputBlock& out) {
    const Particles& particles = rank.cell(id).particles;
    out.gas.clear();
    out.dark.clear();
    for (const GasParticle& gas : particles.gas) out.gas.push_back(gas_output(*rank.physics.hydro, gas, clock));
    for (const Body& dark : particles.dark) out.dark.push_back(body_output(dark, clock));
  };
  return {.time = when, .blocks = rank.atlas.own_among(rank.atlas.all_cells()), .fill = fill};
}

}  // namespace starling::engine
