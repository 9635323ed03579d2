#include "step/modules/stellar_stages.hpp"

#include <algorithm>
#include <cmath>

#include "domain/rebuild/edits.hpp"
#include "physics/hydro/point_kernel.hpp"

namespace starling::engine {
namespace {

/// A search reaches this much past the last support, and grows by the second factor if that is too little.
constexpr double search_margin = 1.12, search_growth = 1.4;

constexpr double support_tolerance = 2e-3;

}  // namespace

StellarStages::StellarStages(const Runtime& runtime, const Domain& domain, const StepContext& now)
    : runtime_(runtime),
      domain_(domain),
      now_(now),
      finder_(runtime, domain),
      desks_(runtime.scheduler.workers()) {}

double StellarStages::first_radius(const Moment& moment, CellId id, std::uint32_t index,
                                   const StellarLoop& its) const {
  const HydroSettings& hydro = *now_.physics.hydro;
  Cell& cell = domain_.cell(id);
  double h = moment.schema[its.smoothing_length].in(cell.particles.stellar(), index);
  if (h == 0) h = cell.region.box.longest_side() / std::cbrt(static_cast<double>(cell.particles.size()));
  return std::min(search_margin * hydro.kernel.support_ratio * std::max(h, hydro.h_min), widest_);
}

std::vector<StellarStages::Actor> StellarStages::choose_actors(const Moment& moment,
                                                               std::span<const CellId> cells) {
  std::vector<std::vector<Actor>> by_cell(cells.size());
  runtime_.scheduler.for_each(
      {.kind = "feedback", .cost = 2e3}, cells.size(), [&](std::size_t c, tasks::WorkerId) {
        Table<Stellar>& table = domain_.cell(cells[c]).particles.stellar();
        for (std::uint32_t i = 0; i < table.size(); ++i) {
          for (std::uint32_t number = 0;
               now_.before.is_active(table[i]) && number < now_.physics.plan->stellar_loops.size();
               ++number) {
            StellarRef particle(moment, table[i], table.row(i), loop(number).access);
            if (table[i].type != loop(number).type || !loop(number).is_due(particle)) continue;
            const double radius = first_radius(moment, cells[c], i, loop(number));
            by_cell[c].push_back({cells[c], i, {table[i].position, radius, table[i].id, number}, {}});
            by_cell[c].back().copy.append(table[i], table.row(i));
          }
        }
      });
  std::vector<Actor> actors;
  for (std::vector<Actor>& some : by_cell) std::ranges::move(some, std::back_inserter(actors));
  return actors;
}

void StellarStages::try_to_act(const Moment& moment, Actor& actor, std::span<const Neighbour> remote,
                               Desk& desk) {
  const HydroSettings& hydro = *now_.physics.hydro;
  const StellarLoop& its = loop(actor.query.loop);
  const double unit = now_.physics.units.length, limit = unit * actor.query.radius;
  desk.found.assign(remote.begin(), remote.end());
  finder_.gather(moment, actor.query, desk.found);
  if (!remote.empty())
    std::ranges::stable_sort(desk.found, {}, [](const Neighbour& one) { return one.address.cell; });
  desk.distances.clear();
  for (const Neighbour& neighbour : desk.found) {
    if (neighbour.is_gas) desk.distances.push_back(neighbour.distance);
  }

  const sph::PointKernel kernel(hydro.kernel, its.eta);
  const double solved = kernel.solve(desk.distances, limit, support_tolerance);
  if (solved > 0.9999 * limit && actor.query.radius < widest_) {
    actor.query.radius = std::min(search_growth * actor.query.radius, widest_);
    return;
  }
  const double support =
      std::clamp(solved, std::min(std::max(unit * hydro.least_support(), 1e-6 * limit), limit), limit);
  const double norm = hydro.kernel.norm / std::pow(moment.scale_factor * support, hydro.kernel.dimension);
  desk.gas.clear();
  desk.peers.clear();
  for (Neighbour& neighbour : desk.found) {
    if (neighbour.distance >= support) continue;
    neighbour.weight = norm * kernel.shape(neighbour.distance / support);
    (neighbour.is_gas ? desk.gas : desk.peers).push_back(neighbour);
  }

  const Address address{domain_.tree.number(actor.cell), actor.index};
  Outbox to_gas(desk.to_gas, address, actor.query.id, actor.query.loop),
      to_peers(desk.to_peers, address, actor.query.id, actor.query.loop);
  StellarRef particle(moment, actor.copy[0], actor.copy.row(0), its.access);
  particle.set(its.smoothing_length, support / hydro.kernel.support_ratio);
  its.act(particle, {support, desk.gas, desk.peers}, to_gas, to_peers);
  actor.has_acted = true;
}

std::array<std::uint64_t, 3> StellarStages::let_all_act(const Moment& moment, std::span<Actor> actors) {
  std::vector<Actor*> waiting(actors.size());
  std::ranges::transform(actors, waiting.begin(), [](Actor& actor) { return &actor; });
  for (;;) {
    std::vector<NeighbourFinder::Query> queries(waiting.size());
    std::ranges::transform(waiting, queries.begin(), &Actor::query);
    const std::vector remote = finder_.ask_others(moment, queries);
    runtime_.scheduler.for_each({.kind = "feedback", .cost = 6e3}, waiting.size(),
                                [&](std::size_t i, tasks::WorkerId worker) {
                                  try_to_act(moment, *waiting[i], remote[i], desks_[worker]);
                                });
    std::erase_if(waiting, [](const Actor* actor) { return actor->has_acted; });

    std::array<std::uint64_t, 4> counts{waiting.size()};
    for (const Desk& desk : desks_) {
      counts[1] += desk.to_gas.envelopes.size();
      counts[2] += std::ranges::count_if(desk.to_gas.packages, [&](const Package& package) {
        return loop(package.loop).take_replies != nullptr;
      });
      counts[3] += desk.to_peers.envelopes.size();
    }
    runtime_.world.sum(counts);
    if (counts[0] == 0) return {counts[1], counts[2], counts[3]};
  }
}

void StellarStages::deliver(Mailbag Desk::* bag, std::vector<CellId>& changed, const Handler& handle) {
  std::vector<Mailbag> bags(desks_.size());
  std::ranges::transform(desks_, bags.begin(), [&](Desk& desk) { return std::exchange(desk.*bag, {}); });
  const Delivery delivery(runtime_, domain_, std::move(bags));
  const std::span<const CellId> cells = delivery.cells();
  runtime_.scheduler.for_each(
      {.kind = "feedback", .cost = 2e4}, cells.size(),
      [&](std::size_t c, tasks::WorkerId worker) { handle(cells[c], delivery, desks_[worker]); });
  changed = domain_.tree.united(changed, cells);
}

std::vector<CellId> StellarStages::act(const Moment& moment, std::span<const CellId> active,
                                       GalaxyCounts<ExactSum>& counts) {
  const GlobalTree& tree = domain_.tree;
  fates_.fit(tree);
  widest_ = std::min<double>(now_.physics.hydro->most_support(), 2 * norm(domain_.root.sides()));
  std::vector<CellId> changed;
  std::ranges::copy_if(active, std::back_inserter(changed),
                       [&](CellId id) { return tree[id].lowest_stellar <= now_.before.active; });

  std::vector<Actor> actors = choose_actors(moment, changed);
  const auto [to_gas, answerable, to_peers] = let_all_act(moment, actors);
  finder_.forget();
  for (const Actor& actor : actors) {
    Table<Stellar>& table = domain_.cell(actor.cell).particles.stellar();
    table[actor.index] = actor.copy[0];
    std::ranges::copy(actor.copy.row(0), table.row(actor.index).begin());
    ++(actor.copy[0].type == Type::star ? counts.stars : counts.black_holes);
  }

  const auto reach_gas = [&](CellId id, const Delivery& delivery, Desk& desk) {
    GasCell cell{moment, domain_.cell(id).particles.gas()};
    delivery.hand_out(id, [&](std::uint32_t i, std::uint32_t number, std::span<const Letter> letters) {
      GasRef gas(cell, i, loop(number).access);
      Outbox replies(desk.replies, {tree.number(id), i}, gas.id(), number);
      loop(number).reach_gas(gas, letters, replies);
    });
    fates_[id] = std::move(cell.fates);
  };
  const auto reach_stellar = [&](bool are_replies) {
    return [&, are_replies](CellId id, const Delivery& delivery, Desk& desk) {
      Table<Stellar>& table = domain_.cell(id).particles.stellar();
      delivery.hand_out(id, [&](std::uint32_t i, std::uint32_t number, std::span<const Letter> letters) {
        StellarRef particle(moment, table[i], table.row(i), loop(number).access);
        Outbox replies(desk.replies, {tree.number(id), i}, particle.id(), number);
        are_replies ? loop(number).take_replies(particle, letters)
                    : loop(number).reach_peer(particle, letters, replies);
      });
    };
  };
  if (to_gas > 0) deliver(&Desk::to_gas, changed, reach_gas);
  if (answerable > 0) deliver(&Desk::replies, changed, reach_stellar(true));
  if (to_peers > 0) {
    deliver(&Desk::to_peers, changed, reach_stellar(false));
    deliver(&Desk::replies, changed, reach_stellar(true));
  }
  for (Desk& desk : desks_) desk.to_gas = desk.to_peers = {};
  return changed;
}

void StellarStages::finish(CellId id) {
  const StepPlan& plan = *now_.physics.plan;
  Table<Stellar>& table = domain_.cell(id).particles.stellar();
  for (std::size_t i = 0; now_.tick == 0 && i < table.size(); ++i)
    plan.schema[*plan.stellar_owed_time].in(table, i) = 0;
  if (!fates_[id].empty()) convert_gas(now_, std::exchange(fates_[id], {}), domain_.cell(id));
}

}  // namespace starling::engine
