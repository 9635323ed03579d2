#include "step/modules/neighbour_finder.hpp"

#include <atomic>
#include <cmath>

#include "base/sort_unique.hpp"
#include "physics/hydro/thermodynamics.hpp"
#include "space/periodic.hpp"

namespace starling::engine {
namespace {

template <class Record>
Neighbour sight(const Moment& moment, const StellarLoop& loop, const Table<Record>& table, Address address,
                const Vec3d& offset, FieldId field) {
  const WorkingUnits& units = moment.now.physics.units;
  const Record& particle = table[address.index];
  const float value = table.rows()[address.index][moment.schema[field].place[Record::species]];
  Neighbour neighbour{.address = address,
                      .id = particle.id,
                      .offset = units.length * offset,
                      .distance = units.length * norm(offset),
                      .weight = 0,
                      .mass = units.mass * particle.mass,
                      .density = 0,
                      .value = moment.units[static_cast<std::size_t>(field)] * value,
                      .is_gas = Record::species == GasParticle::species};
  if constexpr (Record::species == GasParticle::species) {
    const HydroSettings& hydro = *moment.now.physics.hydro;
    const time::GasPrediction state = sph::predict(hydro, particle, moment.clock);
    neighbour.density = moment.density_unit * state.density;
    if (loop.meets_peers()) {
      neighbour.energy = moment.energy_unit * sph::thermal_energy(hydro, state.energy, state.density);
      neighbour.entropy_floor = moment.energy_unit * sph::entropy_floor(hydro, state.density);
    }
  }
  if (!loop.meets_peers()) return neighbour;
  neighbour.potential = moment.potential_of(particle, time::predict_position(particle, moment.clock));
  neighbour.velocity =
      moment.velocity_unit * time::predict_velocity(particle, moment.clock).template as<double>();
  return neighbour;
}

}  // namespace

/// Calls `visit(centre)` for each image of the query that reaches the node's particles.
void NeighbourFinder::for_each_image(const Moment& moment, const Query& query, NodeId node,
                                     const auto& visit) const {
  const Summary& summary = domain_.tree[node];
  const space::Box box = summary.box.at(moment.now.since_rebuild), point{query.centre, query.centre};
  const double reach = 1.0001 * query.radius;
  space::for_each_image(moment.now.physics.simulation_box, box, point.widened(reach),
                        [&](const Vec3d& shift) {
                          if (squared_distance(box.shifted(shift), point) < reach * reach)
                            visit(query.centre - shift);
                        });
}

bool NeighbourFinder::reaches(const Moment& moment, const Query& query, NodeId node) const {
  const Summary& summary = domain_.tree[node];
  if (summary.gas_count == 0 && summary.lowest_stellar == time::no_bin) return false;
  bool is_reached = false;
  for_each_image(moment, query, node, [&](const Vec3d&) { is_reached = true; });
  return is_reached;
}

const NeighbourFinder::Places& NeighbourFinder::places_in(const Moment& moment, CellId id) {
  Places& places = places_[id];
  if (std::atomic_ref(places.is_made).load(std::memory_order_acquire)) return places;
  const std::scoped_lock lock(locks_.at(id % locks_.size()));
  if (std::atomic_ref(places.is_made).load(std::memory_order_relaxed)) return places;
  const Table<GasParticle>& gas = domain_.cell(id).particles.gas();
  places.positions.resize(gas.size());
  places.chunks.resize((gas.size() + space::chunk_size - 1) / space::chunk_size);
  for (std::size_t i = 0; i < gas.size(); ++i)
    places.chunks[i / space::chunk_size].add(places.positions[i] =
                                                 time::predict_position(gas[i], moment.clock));
  made_.at(id % locks_.size()).push_back(id);
  std::atomic_ref(places.is_made).store(true, std::memory_order_release);
  return places;
}

void NeighbourFinder::gather_gas(const Moment& moment, const Query& query, CellId id, const Vec3d& centre,
                                 std::vector<Neighbour>& found) {
  const StellarLoop& loop = moment.now.physics.plan->stellar_loops[query.loop];
  const Places& places = places_in(moment, id);
  const double squared = query.radius * query.radius;
  for (std::size_t chunk = 0; chunk < places.chunks.size(); ++chunk) {
    if (squared_distance(places.chunks[chunk], space::Box{centre, centre}) >= squared) continue;
    const std::size_t end = std::min<std::size_t>((chunk + 1) * space::chunk_size, places.positions.size());
    for (std::uint32_t i = chunk * space::chunk_size; i < end; ++i) {
      const Vec3d offset = places.positions[i] - centre;
      if (dot(offset, offset) >= squared) continue;
      found.push_back(sight(moment, loop, domain_.cell(id).particles.gas(), {domain_.tree.number(id), i},
                            offset, loop.gas_value));
    }
  }
}

void NeighbourFinder::gather_peers(const Moment& moment, const Query& query, CellId id, const Vec3d& centre,
                                   std::vector<Neighbour>& found) const {
  const StellarLoop& loop = moment.now.physics.plan->stellar_loops[query.loop];
  const Table<Stellar>& others = domain_.cell(id).particles.stellar();
  for (std::uint32_t i = 0; loop.meets_peers() && i < others.size(); ++i) {
    if (others[i].type != loop.type || others[i].id == query.id) continue;
    const Vec3d offset = time::predict_position(others[i], moment.clock) - centre;
    if (dot(offset, offset) < query.radius * query.radius)
      found.push_back(sight(moment, loop, others, {domain_.tree.number(id), i}, offset, *loop.peer_value));
  }
}

void NeighbourFinder::gather(const Moment& moment, const Query& query, std::vector<Neighbour>& found) {
  const GlobalTree& tree = domain_.tree;
  tree.topology().walk(tree.topology().root(), [&](NodeId node) {
    if (!tree.is_own(node)) return false;
    if (!tree.topology().is_cell(node)) return reaches(moment, query, node);
    for_each_image(moment, query, node, [&](const Vec3d& centre) {
      gather_gas(moment, query, node, centre, found);
      gather_peers(moment, query, node, centre, found);
    });
    return false;
  });
}

std::vector<std::vector<Neighbour>> NeighbourFinder::ask_others(const Moment& moment,
                                                                std::span<const Query> queries) {
  const GlobalTree& tree = domain_.tree;
  const comm::World& world = runtime_.world;
  places_.fit(tree);
  std::vector<std::vector<Neighbour>> found(queries.size());
  if (world.size() == 1) return found;

  std::vector<std::vector<int>> owners(queries.size());
  runtime_.scheduler.for_each({.kind = "feedback", .cost = 500}, queries.size(),
                              [&](std::size_t i, tasks::WorkerId) {
                                const auto enter = [&](NodeId node) {
                                  return tree.is_foreign(node) && reaches(moment, queries[i], node);
                                };
                                for (const TopLeafId top_leaf : tree.topology().find_top_leaves(enter))
                                  owners[i].push_back(tree.owner(top_leaf));
                                sort_unique(owners[i]);
                              });
  std::vector<std::vector<std::size_t>> askers(world.size());
  std::vector<std::vector<Query>> asked(world.size());
  for (std::size_t i = 0; i < queries.size(); ++i) {
    for (const int owner : owners[i]) {
      askers[owner].push_back(i);
      asked[owner].push_back(queries[i]);
    }
  }
  asked = world.exchange(std::move(asked));

  struct Answer {
    std::size_t query;
    Neighbour neighbour;
  };
  std::vector<std::vector<Answer>> answers(world.size());
  for (int peer = 0; peer < world.size(); ++peer) {
    if (asked[peer].empty()) continue;
    answers[peer] = runtime_.scheduler.collect<Answer>({.kind = "feedback", .cost = 2e3}, asked[peer].size(),
                                                       [&](std::size_t i, std::vector<Answer>& some) {
                                                         std::vector<Neighbour> near;
                                                         gather(moment, asked[peer][i], near);
                                                         for (const Neighbour& neighbour : near)
                                                           some.push_back({i, neighbour});
                                                       });
  }
  answers = world.exchange(std::move(answers));
  for (int peer = 0; peer < world.size(); ++peer) {
    for (const auto& [query, neighbour] : answers[peer]) found[askers[peer][query]].push_back(neighbour);
  }
  return found;
}

void NeighbourFinder::forget() {
  for (std::vector<CellId>& cells : made_) {
    for (const CellId id : cells) places_[id] = {};
    cells.clear();
  }
}

}  // namespace starling::engine
