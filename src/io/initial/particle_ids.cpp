#include "io/initial/particle_ids.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <limits>
#include <ranges>
#include <utility>
#include <vector>

#include "base/error.hpp"

namespace starling::io {
namespace {

using Ids = std::vector<std::uint64_t>;

constexpr std::string_view advice = "Set InitialConditions:remap_ids to 1 to number the particles afresh.";

void refuse_repeats(Ids& ids, std::string_view file_name) {
  if (!std::ranges::is_sorted(ids)) std::ranges::sort(ids);
  if (const auto repeat = std::ranges::adjacent_find(ids); repeat != ids.end()) {
    throw InputError("{}: ParticleIDs has the ID {} more than once. {}", file_name, *repeat, advice);
  }
}

/// Multiplying by 2^64 over the golden ratio spreads even IDs with a common stride evenly.
std::size_t judge_of(std::uint64_t id, std::size_t ranks) {
  return ((id * 0x9E3779B97F4A7C15ULL) >> 32U) * ranks >> 32U;
}

}  // namespace

// Each ID is sent to the rank that its hash picks, its judge. The ranks form a square grid, and the ID moves
// along a row and then along a column. So a rank sends to about 2 sqrt(ranks) others, and not to all.
void refuse_repeated_ids(const Particles& particles, std::string_view file_name, const comm::World& world) {
  const std::size_t ranks = world.size(), side = std::ceil(std::sqrt(ranks)), row = world.rank() / side;
  Ids held;
  const auto pass_on = [&](const auto& rank_for) {
    std::vector<Ids> outgoing(ranks);
    world.together([&] {
      for (const std::uint64_t id : std::exchange(held, {}))
        outgoing[rank_for(judge_of(id, ranks))].push_back(id);
    });
    const std::vector<Ids> incoming = world.exchange(std::move(outgoing));
    world.together([&] { std::ranges::copy(incoming | std::views::join, std::back_inserter(held)); });
  };
  // Each rank checks its own first, or a file of equal IDs would send them all to one judge.
  world.together([&] {
    held.reserve(particles.size());
    particles.for_each([&](const Body& particle) { held.push_back(particle.id); });
    refuse_repeats(held, file_name);
  });
  pass_on([&](std::size_t judge) {
    const std::size_t corner = row * side + judge % side;
    return corner < ranks ? corner : corner - side;  // The last row may be short.
  });
  pass_on(std::identity());
  world.together([&] { refuse_repeats(held, file_name); });
}

std::uint64_t id_stride(const Particles& particles, int copies, const comm::World& world) {
  Ids ends;
  if (particles.size() > 0) ends.assign(2, particles[0].id);
  for (std::size_t i = 0; i < particles.size(); ++i) {
    ends[0] = std::min(ends[0], particles[i].id);
    ends[1] = std::max(ends[1], particles[i].id);
  }
  const auto range = std::ranges::minmax(world.all_gather(ends));
  world.together([&] {
    if (range.max - range.min >= (std::numeric_limits<std::uint64_t>::max() - range.max) / (copies - 1)) {
      throw InputError("IDs up to {} leave no room in 64 bits for InitialConditions:replicate. {}", range.max,
                       advice);
    }
  });
  return range.max - range.min + 1;
}

}  // namespace starling::io
