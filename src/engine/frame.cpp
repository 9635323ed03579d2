#include "engine/frame.hpp"

#include <algorithm>

#include "space/periodic.hpp"
#include "sph/thermodynamics.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {
namespace {

class Predictor {
 public:
  Predictor(const Rank& rank, time::Tick tick)
      : clock_(rank.timeline.clock(rank.now.tick, tick)),
        physics_(rank.given.at(clock_.scale_factor)),
        time_(rank.timeline.time_at(tick)) {}

  void fill(const Particles& particles, io::OutputBlock& out) const {
    out.gas.clear();
    out.dark.clear();
    for (const GasParticle& gas : particles.gas) out.gas.push_back(gas_output(gas));
    for (const Body& body : particles.dark) {
      io::BodyOutput& output = out.dark.emplace_back(body_output(body));
      output.type = static_cast<std::uint8_t>(body.type);
      if (physics_.gravity) output.softening = gravity::softening_of(*physics_.gravity, body);
    }
  }

 private:
  template <class Particle>
  [[nodiscard]] io::BodyOutput body_output(const Particle& particle) const {
    io::BodyOutput out{
        .position = time::predict_position(particle, clock_),
        .id = particle.id,
        .velocity = time::predict_velocity(particle, clock_) * static_cast<float>(1 / clock_.scale_factor),
        .mass = particle.mass,
        .potential = particle.potential};
    if (physics_.potential) {
      const Vec3d position = space::wrap(physics_.domain, out.position);
      out.external_potential = static_cast<float>(physics_.potential->at(position, time_).potential);
    }
    return out;
  }

  [[nodiscard]] io::GasOutput gas_output(const GasParticle& gas) const {
    const HydroSettings& hydro = *physics_.hydro;
    const auto now = time::predict_gas(gas, hydro.kernel, clock_.elapsed[gas.bin].drift);
    io::GasOutput out{body_output(gas)};
    if (physics_.gravity) out.softening = physics_.gravity->gas_softening;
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

  time::Clock clock_;
  Physics physics_;
  double time_;
};

}  // namespace

io::Frame make_frame(const Rank& rank, double date) {
  const time::Tick tick = rank.timeline.tick_at(date);
  const bool expands = rank.physics.cosmology.has_value();
  const std::span<const CellId> own = rank.atlas.own_cells();
  const auto number_of = [&rank](CellId id) { return rank.atlas.number(id); };
  std::vector<std::uint32_t> numbers(own.size());
  std::ranges::transform(own, numbers.begin(), number_of);
  const auto fill = [&rank, own, number_of, predictor = Predictor(rank, tick)](std::uint32_t number,
                                                                               io::OutputBlock& out) {
    predictor.fill(rank.cell(*std::ranges::lower_bound(own, number, {}, number_of)).particles, out);
  };
  return {.time = expands ? rank.timeline.time_at(tick) : date,
          .blocks = std::move(numbers),
          .fill = fill,
          .scale_factor = expands ? date : 1};
}

}  // namespace starling::engine
