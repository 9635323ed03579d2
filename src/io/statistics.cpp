#include "io/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "comm/ordered_sum.hpp"
#include "io/field_reader.hpp"

namespace starling::io {
namespace {

void keep_most_energetic(Totals& totals, double energy, std::uint64_t id) {
  if (energy <= totals.most_energy || std::isnan(totals.most_energy)) return;
  totals.most_energy = energy;
  totals.most_energetic = id;
}

void add_body(Totals& totals, std::size_t type, const BodyOutput& p, double thermal,
              const SimulationBox& simulation_box, double a) {
  const double mass = p.mass;
  const Vec3d position = space::wrap(simulation_box, p.position);
  const Vec3d& velocity = p.velocity;
  ++totals.counts[type];
  totals.masses[type] += mass;
  totals.kinetic += 0.5 * mass * dot(velocity, velocity) / (a * a);
  totals.thermal += mass * thermal;
  keep_most_energetic(totals, 0.5 * dot(velocity, velocity) + thermal, p.id);
  totals.potential += mass * (0.5 * p.potential + p.external_potential) / a;
  totals.moment += mass * position;
  totals.momentum += mass * velocity;
  totals.angular_momentum += mass * cross(position, velocity);
}

/// Sums those of the fields of galaxy formation that the run has.
class GalaxySums {
 public:
  GalaxySums(const RunInfo& run, const SnapshotView& view)
      : schema_(run.schema), reader_(run.schema, view, run.hydro ? run.hydro->gamma : 1) {}

  template <class Particle>
  void add(const Particle& p, Totals& totals) const {
    const auto read = [&](std::optional<FieldId> field) {
      return field && reader_.has(*field, p.type) ? reader_.read(*field, p) : Columns{};
    };
    if (radiated_) totals.radiated += read(radiated_)[0];
    if (!metals_) return;
    totals.metals.at(p.type) += p.mass * read(metals_)[0];
    if (p.type == gas_type) {
      const Columns elements = read(elements_);
      totals.hydrogen += p.mass * elements[0];
      totals.helium += p.mass * elements[1];
    } else if (p.type == black_hole_type) {
      totals.subgrid_mass += read(schema_.find("SubgridMasses"))[0];
      totals.accretion_rate += read(schema_.find("AccretionRates"))[0];
      totals.accreted_mass += read(schema_.find("TotalAccretedMasses"))[0];
    }
  }

 private:
  const Schema& schema_;
  FieldReader reader_;
  std::optional<FieldId> metals_ = schema_.find("MetalMassFractions"),
                         elements_ = schema_.find("ElementMassFractions"),
                         radiated_ = schema_.find("RadiatedEnergies");
};

Totals add_cell(const CellOutput& cell, const RunInfo& run, double a, const GalaxySums& galaxies) {
  const double to_physical = run.hydro ? std::pow(a, 3 - 3.0 * run.hydro->gamma) : 1;
  Totals totals;
  for (const GasOutput& p : cell.gas) {
    add_body(totals, gas_type, p, p.internal_energy * to_physical, run.simulation_box, a);
    totals.entropy += p.mass * p.entropy;
    totals.outside_tables += p.is_outside_table ? 1 : 0;
    galaxies.add(p, totals);
  }
  for (const BodyOutput& p : cell.collisionless) {
    add_body(totals, p.type, p, 0, run.simulation_box, a);
    galaxies.add(p, totals);
  }
  return totals;
}

}  // namespace

Totals& Totals::operator+=(const Totals& other) {
  for (const std::size_t type : simulated_types) {
    counts[type] += other.counts[type];
    masses[type] += other.masses[type];
    metals[type] += other.metals[type];
  }
  for (double Totals::* sum : {&Totals::hydrogen, &Totals::helium, &Totals::radiated, &Totals::subgrid_mass,
                               &Totals::accretion_rate, &Totals::accreted_mass})
    this->*sum += other.*sum;
  kinetic += other.kinetic;
  thermal += other.thermal;
  potential += other.potential;
  entropy += other.entropy;
  outside_tables += other.outside_tables;
  moment += other.moment;
  momentum += other.momentum;
  angular_momentum += other.angular_momentum;
  keep_most_energetic(*this, other.most_energy, other.most_energetic);
  return *this;
}

Totals add_up(const SnapshotView& view, const RunInfo& run, const comm::World& world,
              tasks::Scheduler& scheduler, const Parts& wanted) {
  comm::OrderedSum<Totals> sum;
  world.together([&] {
    const GalaxySums galaxies(run, view);
    std::vector<CellOutput> scratch(scheduler.workers(), {{}, {}, wanted});
    std::vector<Totals> by_cell(view.cells.size());
    scheduler.for_each({"statistics", 20e3F}, by_cell.size(), [&](std::size_t i, tasks::WorkerId worker) {
      view.fill(view.cells[i], scratch[worker]);
      by_cell[i] = add_cell(scratch[worker], run, view.scale_factor, galaxies);
    });
    for (std::size_t i = 0; i < by_cell.size(); ++i) sum.add(view.cells[i], by_cell[i]);
  });
  return sum.total(world);
}

}  // namespace starling::io
