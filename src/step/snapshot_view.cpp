#include "step/snapshot_view.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "io/species.hpp"
#include "physics/hydro/thermodynamics.hpp"
#include "space/periodic.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {
namespace {

class Predictor {
 public:
  /// It passes over the particles in bins above `highest`.
  Predictor(const StepContext& now, const time::Clock& clock, time::Tick tick, Bin highest)
      : clock_(clock),
        highest_(highest),
        physics_(now.given.at(clock_.scale_factor)),
        time_(now.timeline.time_at(tick)),
        units_(physics_.units),
        density_unit_(units_.density(physics_.simulation_box.dimension)),
        entropy_unit_(physics_.hydro ? std::pow(density_unit_, 1 - double{physics_.hydro->gamma}) : 1) {}

  void fill(const Particles& particles, io::CellOutput& out) const {
    const std::vector gas = choose(particles.gas(), out.type),
                      collisionless = choose(particles.collisionless(), out.type),
                      stellar = choose(particles.stellar(), out.type);
    out.gas.resize(gas.size());
    out.collisionless.resize(collisionless.size() + stellar.size());
    predict_bodies(particles.gas(), gas, out.wanted, std::span(out.gas));
    if (out.wanted.state && !gas.empty()) predict_state(particles.gas(), gas, out.wanted.entropies, out.gas);
    predict_bodies(particles.collisionless(), collisionless, out.wanted, std::span(out.collisionless));
    predict_bodies(particles.stellar(), stellar, out.wanted,
                   std::span(out.collisionless).last(stellar.size()));
  }

  [[nodiscard]] std::size_t count(const Particles& particles, std::size_t type) const {
    if (type == io::gas_type && highest_ == time::top_bin) return particles.gas().size();
    std::size_t count = 0;
    for_each_of_type(particles, type,
                     [&](std::size_t, const Body& body) { count += body.bin <= highest_ ? 1 : 0; });
    return count;
  }

 private:
  template <class Particle>
  [[nodiscard]] std::vector<std::uint32_t> choose(const Table<Particle>& table,
                                                  std::optional<std::size_t> type) const {
    constexpr bool is_gas = Particle::species == GasParticle::species;
    if (type && is_gas != (type == io::gas_type)) return {};
    std::vector<std::uint32_t> chosen(table.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    if (is_gas && highest_ == time::top_bin) return chosen;
    std::erase_if(chosen, [&](std::uint32_t i) {
      prefetch_ahead(table[i]);
      return table[i].bin > highest_ || (!is_gas && table[i].type == Type::removed);
    });
    return chosen;
  }

  template <class Particle, class Output>
  void predict_bodies(const Table<Particle>& table, std::span<const std::uint32_t> chosen, io::Parts wanted,
                      std::span<Output> outputs) const {
    constexpr bool is_gas = Particle::species == GasParticle::species;
    const RowsView rows = table.rows();
    const WorkingUnits units = units_;
    const double to_velocity = units.velocity(), to_energy = units.specific_energy();
    const auto to_peculiar = static_cast<float>(1 / clock_.scale_factor);
    for (std::size_t k = 0; k < chosen.size(); ++k) {
      const Particle& particle = table[chosen[k]];
      io::BodyOutput& out = outputs[k];
      prefetch_ahead(particle);
      out.id = particle.id;
      out.mass = units.mass * particle.mass;
      out.elapsed = units.time * clock_.elapsed[particle.bin].time;
      out.columns = rows[chosen[k]];
      if constexpr (is_gas) out.gas = &particle;
      if constexpr (!is_gas) out.type = static_cast<std::uint8_t>(particle.type);
      if (wanted.positions) out.position = units.length * time::predict_position(particle, clock_);
      if (wanted.velocities)
        out.velocity =
            to_velocity * (time::predict_velocity(particle, clock_) * to_peculiar).template as<double>();
      if (!wanted.potentials) continue;
      out.potential = to_energy * particle.potential;
      out.external_potential = physics_.potential ? to_energy * external_potential_at(out.position) : 0;
      if (const auto& gravity = physics_.gravity)
        out.softening =
            units.length * (is_gas ? gravity->gas_softening : gravity::softening_of(*gravity, particle));
    }
  }

  [[nodiscard]] double external_potential_at(const Vec3d& position) const {
    return physics_.potential->at(space::wrap(physics_.simulation_box, position * (1 / units_.length)), time_)
        .potential;
  }

  void predict_state(const Table<GasParticle>& gas, std::span<const std::uint32_t> chosen,
                     bool with_entropies, std::span<io::GasOutput> outputs) const {
    const HydroSettings& hydro = *physics_.hydro;
    const RowsView rows = gas.rows();
    const double to_energy = units_.specific_energy();
    const auto predict = [&](std::size_t k) {
      const GasParticle& particle = gas[chosen[k]];
      io::GasOutput& out = outputs[k];
      const time::GasPrediction now = sph::predict(hydro, particle, clock_);
      const float u = sph::thermal_energy(hydro, now.energy, now.density);
      out.h = units_.length * std::clamp<double>(now.h, hydro.h_min, hydro.h_max);
      out.density = density_unit_ * now.density;
      out.internal_energy = to_energy * u;
      out.pressure = (hydro.gamma - 1) * out.density * out.internal_energy;
      if (with_entropies && !hydro.eos->has_materials)
        out.entropy = entropy_unit_ * out.internal_energy / sph::energy_per_entropy(hydro, now.density);
      return std::pair(now.density, u);
    };
    const auto sample = [&](std::size_t k) {
      const auto [density, u] = predict(k);
      return sph::sample_of(hydro, gas[chosen[k]], rows[chosen[k]], density, u);
    };
    if (sph::has_plain_pressure(hydro)) {
      for (std::size_t k = 0; k < chosen.size(); ++k) predict(k);
      return;
    }
    sph::for_each_state(
        hydro, chosen.size(), eos::Detail::full, sample, [&](std::size_t i, const eos::State& state) {
          io::GasOutput& out = outputs[i];
          out.pressure = out.density * (units_.specific_energy() * state.pressure_over_density);
          if (!hydro.eos->has_materials) return;
          out.internal_energy = units_.specific_energy() * state.energy;
          out.entropy = state.entropy;
          out.temperature = state.temperature;
          out.sound_speed = units_.velocity() * state.sound_speed;
          out.is_outside_table = state.is_outside_table;
        });
  }

  time::Clock clock_;
  Bin highest_;
  PhysicsSettings physics_;
  double time_;
  WorkingUnits units_;
  double density_unit_;
  double entropy_unit_;  ///< Over that of the energy per mass.
};

io::SnapshotView view_of(const Domain& domain, const StepContext& now, std::span<const CellId> cells,
                         const std::shared_ptr<const Predictor>& predictor, double date) {
  const bool expands = now.physics.cosmology.has_value();
  const auto number_of = [&domain](CellId id) { return domain.tree.number(id); };
  std::vector<std::uint32_t> numbers(cells.size());
  std::ranges::transform(cells, numbers.begin(), number_of);
  const auto particles_in = [&domain, cells, number_of](std::uint32_t number) -> const Particles& {
    return domain.cell(*std::ranges::lower_bound(cells, number, {}, number_of)).particles;
  };
  return {.time = expands ? now.timeline.time_at(now.tick_at(date)) * now.given.units.time : date,
          .cells = std::move(numbers),
          .fill = [=](std::uint32_t cell, io::CellOutput& out) { predictor->fill(particles_in(cell), out); },
          .scale_factor = expands ? date : 1,
          .stored_units = now.given.units,
          .count = [=](std::uint32_t cell,
                       std::size_t type) { return predictor->count(particles_in(cell), type); }};
}

}  // namespace

io::SnapshotView make_snapshot_view(const Domain& domain, const StepContext& now, double date) {
  const time::Tick tick = now.tick_at(date);
  const auto predictor =
      std::make_shared<Predictor>(now, now.timeline.clock(now.tick, tick), tick, time::top_bin);
  return view_of(domain, now, domain.tree.own_cells(), predictor, date);
}

io::SnapshotView make_active_view(const Domain& domain, const StepContext& now,
                                  std::span<const CellId> cells) {
  const auto predictor = std::make_shared<Predictor>(now, now.before, now.tick, now.before.active);
  return view_of(domain, now, cells, predictor, now.date());
}

}  // namespace starling::engine
