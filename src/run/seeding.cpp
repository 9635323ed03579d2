#include "run/seeding.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace starling::app {
namespace {

struct Candidate {
  std::int64_t group;
  double density;  ///< Infinite for a black hole, which so beats all gas.
  std::uint64_t id;
};

using BestByGroup = std::map<std::int64_t, Candidate>;

void offer(BestByGroup& best, const Candidate& candidate) {
  Candidate& held = best.try_emplace(candidate.group, candidate).first->second;
  if (std::pair(candidate.density, candidate.id) > std::pair(held.density, held.id)) held = candidate;
}

std::vector<std::uint64_t> choose_seeds(const groups::Found& found, double least_mass,
                                        const comm::World& world) {
  constexpr double of_black_hole = std::numeric_limits<double>::infinity();
  std::vector<std::int64_t> heavy;
  for (const groups::Group& group : found.catalogue.groups) {
    if (group.mass > least_mass) heavy.push_back(group.id);
  }
  heavy = world.all_gather(heavy);
  if (heavy.empty()) return {};

  BestByGroup best;
  io::CellOutput cell;
  for (const std::uint32_t number : found.view.cells) {
    found.view.fill(number, cell);
    for (const io::GasOutput& gas : cell.gas) {
      if (std::ranges::binary_search(heavy, gas.group)) offer(best, {gas.group, gas.density, gas.id});
    }
    for (const io::BodyOutput& body : cell.collisionless) {
      if (body.type == io::black_hole_type) offer(best, {body.group, of_black_hole, body.id});
    }
  }
  std::vector<Candidate> own;
  for (const auto& [group, candidate] : best) own.push_back(candidate);
  for (const Candidate& candidate : world.all_gather(own)) offer(best, candidate);

  std::vector<std::uint64_t> ids;
  for (const auto& [group, candidate] : best) {
    if (candidate.density < of_black_hole) ids.push_back(candidate.id);
  }
  std::ranges::sort(ids);
  return ids;
}

}  // namespace

Seeding::Seeding(const Setup& setup, const std::function<bool(double)>& is_past)
    : setup_(setup), times_(setup.groups->seeding()->times) {
  times_.resume(is_past, 0);
}

bool Seeding::seed_if_due(engine::Simulation& simulation, const comm::World& world,
                          tasks::Scheduler& scheduler) {
  bool is_due = false;
  for (; !times_.done() && simulation.is_due(times_.date()); times_.advance()) is_due = true;
  if (!is_due) return false;
  const groups::Found found =
      setup_.groups->find(simulation.snapshot_view(simulation.date()), setup_.run, world, scheduler);
  const std::vector ids = choose_seeds(found, setup_.groups->seeding()->least_mass, world);
  if (!ids.empty()) simulation.seed(ids);
  return true;
}

}  // namespace starling::app
