#include "solvers/xs_command/verification.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "solvers/xs_command/reactor.hpp"

namespace starling::xs {
namespace {

/// Lookups times nuclides.
constexpr double quick_to_recompute = 4e7;

std::optional<std::uint64_t> published_checksum(const Problem& problem) {
  const bool small = problem.nuclides == Problem::small_nuclides;
  Problem usual{.nuclides = problem.nuclides};
  if (problem == usual) return small ? 941'535 : 954'318;
  usual.history = false;
  usual.particles = Problem::usual_events;
  usual.steps = 1;
  if (problem == usual) return small ? 945'990 : 952'131;
  return std::nullopt;
}

struct Reference {
  std::span<const Grid> grids;
  std::span<const Material> materials;

  [[nodiscard]] Sigmas look_up(const Query& query) const {
    Sigmas sums{};
    for (const auto [n, concentration] : materials[query.material]) {
      const std::uint32_t interval = grids[n].interval(query.energy, 0, grids[n].last_interval);
      grids[n].add_to(sums, query.energy, interval, concentration);
    }
    return sums;
  }

  [[nodiscard]] std::uint64_t scores_of(std::uint64_t particle, const Problem& problem) const {
    Query query{0, Skip::of(particle * problem.draws_per_particle()).from(first_particle), 0};
    std::uint64_t scores = 0;
    for (std::uint64_t step = 0; step < problem.steps; ++step) {
      sample({&query, 1});
      const Sigmas sums = look_up(query);
      scores += 1 + (std::ranges::max_element(sums) - sums.begin());
      query.tag = Skip::of(std::ranges::count_if(sums, [](double sum) { return sum > 1; })).from(query.tag);
    }
    return scores;
  }

  [[nodiscard]] double error_of(const Answer& answer) const {
    const Sigmas truth = look_up(answer.query);
    double error = 0;
    double size = 0;
    for (std::size_t k = 0; k < channels; ++k) {
      if (!std::isfinite(answer.sums[k])) return std::numeric_limits<double>::infinity();
      error = std::max(error, std::abs(answer.sums[k] - truth[k]));
      size = std::max(size, std::abs(truth[k]));
    }
    return error / size;
  }
};

}  // namespace

Verdict verify(const Tally& tally, const Problem& problem, const Tables& tables,
               std::span<const Material> materials, tasks::Scheduler& scheduler, bool all) {
  const Reference reference{tables.grids(0), materials};
  Verdict verdict;
  for (const Answer& answer : tally.witnesses) {
    verdict.largest_error = std::max(verdict.largest_error, reference.error_of(answer));
  }
  verdict.valid = tally.lookups == problem.lookups() && verdict.largest_error <= Verdict::tolerance;

  if (const std::optional<std::uint64_t> published = published_checksum(problem)) {
    verdict.checksum = Verdict::Checksum::published;
    verdict.valid = verdict.valid && tally.checksum() == *published;
  } else if (all || static_cast<double>(problem.lookups()) * problem.nuclides <= quick_to_recompute) {
    const std::uint64_t parts = std::min<std::uint64_t>(problem.particles, 16 * scheduler.workers());
    std::atomic<std::uint64_t> scores = 0;
    scheduler.for_each({.kind = "verify", .cost = 1e6}, parts, [&](std::size_t part, tasks::WorkerId) {
      for (std::uint64_t particle = part; particle < problem.particles; particle += parts) {
        scores += reference.scores_of(particle, problem);
      }
    });
    verdict.checksum = Verdict::Checksum::recomputed;
    verdict.valid = verdict.valid && tally.scores == scores;
  }
  return verdict;
}

}  // namespace starling::xs
