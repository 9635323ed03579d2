#include "solvers/xs_command/transport.hpp"

#include "solvers/xs_command/reactor.hpp"
#include "solvers/xs_command/scoring.hpp"

namespace starling::xs {
namespace {

constexpr std::uint64_t witness_count = 2000;
constexpr std::array skips{Skip::of(0), Skip::of(1), Skip::of(2), Skip::of(3), Skip::of(4), Skip::of(5)};

struct alignas(64) WorkerTally : Tally {
  std::uint64_t next_witness = 0;

  void add(const Tile& tile, std::uint64_t witness_spacing) {
    for (; next_witness < lookups + tile.queries.size(); next_witness += witness_spacing) {
      witnesses.push_back({tile.queries[next_witness - lookups], tile[next_witness - lookups]});
    }
    scores += total_score(tile);
    lookups += tile.queries.size();
  }
};

}  // namespace

Tally transport(const Problem& problem, Kernel& kernel, tasks::Scheduler& scheduler) {
  const std::uint64_t batches = (problem.particles - 1) / Kernel::largest_batch + 1;
  const std::uint64_t batch = (problem.particles - 1) / batches + 1;
  const Skip to_next_particle = Skip::of(problem.draws_per_particle());

  // A particle is nothing but the state of its stream, so it need not return to the place that it left.
  numa::Array<std::uint64_t> particles(scheduler.memory(), problem.steps > 1 ? batch : 0);
  const std::span<std::uint64_t> states = particles.span();
  std::vector<WorkerTally> tallies(scheduler.workers());
  std::uint64_t done = 0;

  const Kernel::Source start = [&](std::size_t first, std::span<Query> queries) {
    std::uint64_t state = Skip::of((done + first) * problem.draws_per_particle()).from(first_particle);
    for (Query& query : queries) query.tag = std::exchange(state, to_next_particle.from(state));
    sample(queries);
  };
  const Kernel::Source resume = [&](std::size_t first, std::span<Query> queries) {
    for (Query& query : queries) query.tag = states[first++];
    sample(queries);
  };
  const Kernel::Sink collide = [&](const Tile& tile, tasks::WorkerId worker) {
    tallies[worker].add(tile, problem.lookups() / witness_count + 1);
    if (states.empty()) return;
    std::array<std::int64_t, Tile::capacity> counts;
    count_draws_skipped(tile, counts.data());
    std::uint64_t* state = &states[tile.first];
    for (std::size_t i = 0; const Query& query : tile.queries) *state++ = skips[counts[i++]].from(query.tag);
  };
  for (; done < problem.particles; done += batch) {
    for (std::uint64_t step = 0; step < problem.steps; ++step) {
      kernel.look_up(std::min(batch, problem.particles - done), step == 0 ? start : resume, collide);
    }
  }

  Tally total;
  for (const Tally& tally : tallies) {
    total.lookups += tally.lookups;
    total.scores += tally.scores;
    total.witnesses.insert(total.witnesses.end(), tally.witnesses.begin(), tally.witnesses.end());
  }
  return total;
}

}  // namespace starling::xs
