#include "io/initial/particle_ids.hpp"

#include <algorithm>
#include <limits>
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

void refuse_repeated_ids(const Particles& particles, std::string_view file_name, const comm::World& world) {
  // Each rank checks its own first, or a file of equal IDs would send them all to one judge.
  std::vector<Ids> outgoing(world.size());
  world.together([&] {
    Ids own(particles.size());
    for (std::size_t i = 0; i < own.size(); ++i) own[i] = particles[i].id;
    refuse_repeats(own, file_name);
    for (const std::uint64_t id : own) outgoing[judge_of(id, outgoing.size())].push_back(id);
  });
  std::vector<Ids> incoming = world.exchange(std::move(outgoing));
  world.together([&] {
    Ids judged = std::move(incoming[0]);
    for (std::size_t rank = 1; rank < incoming.size(); ++rank) {
      judged.insert(judged.end(), incoming[rank].begin(), incoming[rank].end());
    }
    refuse_repeats(judged, file_name);
  });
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
