#include "domain/rebuild/edits.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <ranges>

#include "base/random.hpp"
#include "domain/rebuild/cell_maker.hpp"
#include "module/step_plan.hpp"

namespace starling::engine {
namespace {

/// It leaves its hydrodynamic acceleration behind, but is where it was and as fast.
template <class Record>
Travelling<Record> without_pressure(const Travelling<GasParticle>& gas, Type type, const time::Clock& clock) {
  Travelling<Record> body{Record{static_cast<const Body&>(gas)}, gas.held_mesh, gas.work};
  const time::Interval& elapsed = clock.elapsed[gas.bin];
  body.type = type;
  body.velocity += gas.acceleration * static_cast<float>(elapsed.hydro);
  if (type == Type::removed) {
    body.mass = 0;
    body.velocity = body.gravity = {};
  }
  body.position = time::predict_position(gas, clock) -
                  time::drift_velocity(body, clock).template as<double>() * elapsed.drift;
  return body;
}

void drop_removed(Cell& cell) {
  const Particles& particles = cell.particles;
  std::vector<std::uint32_t> removed;
  for (std::uint32_t i = particles.gas().size(); i < particles.size(); ++i) {
    if (particles[i].type == Type::removed) removed.push_back(i);
  }
  ParticleBatch dropped;
  take_out(cell, removed, dropped);
}

/// Uniform over the directions that the box has.
Vec3d random_direction(int dimension, std::uint64_t id, std::int64_t step) {
  const double z = dimension == 3 ? 2 * uniform_random(id, step, 0) - 1 : 0;
  const double angle = 2 * std::numbers::pi * uniform_random(id, step, 1), across = std::sqrt(1 - z * z);
  if (dimension == 1) return {angle < std::numbers::pi ? 1.0 : -1.0, 0, 0};
  return {across * std::cos(angle), across * std::sin(angle), z};
}

/// The halves move 0.2 h apart from the centre, in opposite directions.
void split(const StepContext& now, Cell& cell, std::uint32_t i, std::uint64_t new_id) {
  Table<GasParticle>& gas = cell.particles.gas();
  gas[i].mass /= 2;
  for (const Schema::Entry& field : now.physics.plan->schema.fields()) {
    if (field.on_split == OnSplit::same || !field.species[GasParticle::species]) continue;
    if (field.on_split == OnSplit::half || field.in(gas, i) > 0) field.in(gas, i) /= 2;
  }
  if (const auto progenitor = now.physics.plan->progenitor) {
    float* pieces = &now.physics.plan->schema[*progenitor].in(gas, i);
    store_id(stored_id(pieces, gas[i].id), pieces);
  }
  if (!cell.held_mesh.empty())
    cell.held_mesh.insert(cell.held_mesh.begin() + std::ssize(gas),
                          AccelerationAndPotential(cell.held_mesh[i]));
  const Vec3d offset =
      0.2 * gas[i].h * random_direction(now.physics.simulation_box.dimension, gas[i].id, now.step);
  GasParticle& half = gas.duplicate(i);
  half.id = new_id;
  half.position += offset;
  gas[i].position -= offset;
  ++cell.in_bin[half.bin];
}

}  // namespace

void convert_gas(const StepContext& now, const std::map<std::uint32_t, Fate>& fates, Cell& cell) {
  const Schema& schema = now.physics.plan->schema;
  const Work work = cell.work;
  std::vector<std::uint32_t> leaving;
  std::ranges::copy(fates | std::views::keys, std::back_inserter(leaving));
  std::vector<std::uint32_t> staying(cell.particles.size() - leaving.size());
  std::iota(staying.begin(), staying.end(), 0);
  ParticleBatch converted, all;
  take_out(cell, leaving, converted);
  take_out(cell, staying, all);

  // They have come out from the back.
  Table<Body> blank;
  schema.grow(blank, 1, now.physics.units);
  for (std::size_t k = 0; k < leaving.size(); ++k) {
    const Fate& fate = fates.at(leaving[leaving.size() - 1 - k]);
    const auto join = [&]<class Record>(LooseTable<Record>& table, std::span<const float> row) {
      table.append(without_pressure<Record>(converted.gas()[k], fate.type, now.after), row);
      for (const Schema::Entry& field : schema.fields()) {
        if (field.is_stored && field.species[GasParticle::species] && field.species[Record::species])
          std::copy_n(&field.in(converted.gas(), k), field.width(), &field.in(table, table.size() - 1));
      }
    };
    fate.stellar.empty() ? join(all.collisionless(), blank.row(0)) : join(all.stellar(), fate.stellar.row(0));
  }
  CellMaker(now, 0).refill(cell, std::move(all));
  cell.work = work;
}

void drop_and_split(const Runtime& runtime, const Domain& domain, const StepContext& now,
                    std::uint64_t& next_id) {
  const StepPlan& plan = *now.physics.plan;
  const std::vector<double> units = plan.schema.units(now.physics.units);
  const Moment moment(now, now.before, units);
  const std::span<const CellId> own = domain.tree.own_cells();
  std::vector<std::vector<std::uint32_t>> due(own.size());
  std::vector highest = runtime.scheduler.tally<std::uint64_t>(
      {.kind = "rebuild", .cost = 5e3}, own.size(), [&](std::size_t c, std::uint64_t& id) {
        Cell& cell = domain.cell(own[c]);
        cell.particles.for_each([&](const Body& body) { id = std::max(id, body.id); });
        drop_removed(cell);
        GasCell gas{moment, cell.particles.gas()};
        for (std::uint32_t i = 0; i < gas.gas.size(); ++i) {
          const auto is_due = [&](const StepPlan::Splitting& rule) {
            return rule.is_due({gas, i, rule.access});
          };
          if (std::ranges::any_of(plan.splittings, is_due)) due[c].push_back(i);
        }
      });
  highest.push_back(next_id > 0 ? next_id - 1 : 0);
  const std::uint64_t last_id = std::ranges::max(runtime.world.all_gather(highest));

  // By top leaf, and then the number of all particles.
  std::vector<std::uint64_t> firsts(domain.tree.topology().top_leaves() + 1);
  for (std::size_t c = 0; c < own.size(); ++c) {
    firsts[domain.tree.top_leaf_of(own[c])] += due[c].size();
    firsts.back() += domain.cell(own[c]).particles.size();
  }
  runtime.world.sum(firsts);
  if (firsts.back() == 0) throw comm::SharedError("Every particle has been removed.", 1);
  std::exclusive_scan(firsts.begin(), firsts.end(), firsts.begin(), std::uint64_t{0});
  if (firsts.back() > 0 && firsts.back() >= std::numeric_limits<std::uint64_t>::max() - last_id)
    throw comm::SharedError("Split particles need IDs beyond 2^64. Start with InitialConditions:remap_ids.",
                            1);
  next_id = last_id + 1 + firsts.back();
  for (std::size_t c = 0; c < own.size(); ++c) {
    for (const std::uint32_t i : due[c])
      split(now, domain.cell(own[c]), i, last_id + 1 + firsts[domain.tree.top_leaf_of(own[c])]++);
  }
}

}  // namespace starling::engine
