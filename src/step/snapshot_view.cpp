#include "step/snapshot_view.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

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
    out.collisionless.clear();
    out.collisionless.reserve(particles.size() - particles.gas().size());
    out.gas.clear();
    if (!particles.gas().empty()) predict_gas(particles.gas(), out.wants_entropies, out.gas);
    for_each_without_pressure(particles, [&](const auto& table) {
      for (std::size_t i = 0; const Body& body : table) {
        const float* columns = table.row(i++).data();
        if (body.type == Type::removed || body.bin > highest_) continue;
        io::BodyOutput& output = out.collisionless.emplace_back();
        output.columns = columns;
        predict_body(body, output);
        output.type = static_cast<std::uint8_t>(body.type);
        if (physics_.gravity)
          output.softening = units_.length * gravity::softening_of(*physics_.gravity, body);
      }
    });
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
  void predict_body(const Particle& particle, io::BodyOutput& out) const {
    prefetch_ahead(particle);
    const Vec3d position = time::predict_position(particle, clock_);
    const Vec3f velocity =
        time::predict_velocity(particle, clock_) * static_cast<float>(1 / clock_.scale_factor);
    out.position = units_.length * position;
    out.id = particle.id;
    out.elapsed = units_.time * clock_.elapsed[particle.bin].time;
    out.velocity = units_.velocity() * velocity.as<double>();
    out.mass = units_.mass * particle.mass;
    out.potential = units_.specific_energy() * particle.potential;
    if (physics_.potential) {
      const potentials::Field given =
          physics_.potential->at(space::wrap(physics_.simulation_box, position), time_);
      out.external_potential = units_.specific_energy() * given.potential;
    }
  }

  void predict_gas(const Table<GasParticle>& gas, bool with_entropies,
                   std::vector<io::GasOutput>& outputs) const {
    const HydroSettings& hydro = *physics_.hydro;
    const RowsView rows = gas.rows();
    std::vector<std::uint32_t> chosen;
    chosen.reserve(gas.size());
    for (std::uint32_t i = 0; i < gas.size(); ++i) {
      if (highest_ == time::top_bin || gas[i].bin <= highest_) chosen.push_back(i);
    }
    outputs.resize(chosen.size());
    const auto predict = [&](std::size_t k) {
      const std::size_t i = chosen[k];
      io::GasOutput& out = outputs[k];
      const time::GasPrediction now = sph::predict(hydro, gas[i], clock_);
      const float u = sph::thermal_energy(hydro, now.energy, now.density);
      predict_body(gas[i], out);
      if (physics_.gravity) out.softening = units_.length * physics_.gravity->gas_softening;
      out.h = units_.length * std::clamp<double>(now.h, hydro.h_min, hydro.h_max);
      out.density = density_unit_ * now.density;
      out.internal_energy = units_.specific_energy() * u;
      out.pressure = (hydro.gamma - 1) * out.density * out.internal_energy;
      if (with_entropies && !hydro.eos->has_materials)
        out.entropy = entropy_unit_ * out.internal_energy / sph::energy_per_entropy(hydro, now.density);
      out.gas = &gas[i];
      out.columns = rows[i];
      return sph::sample_of(hydro, gas[i], rows[i], now.density, u);
    };
    if (sph::has_plain_pressure(hydro)) {
      for (std::size_t k = 0; k < chosen.size(); ++k) predict(k);
      return;
    }
    sph::for_each_state(
        hydro, chosen.size(), eos::Detail::full, predict, [&](std::size_t i, const eos::State& state) {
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
